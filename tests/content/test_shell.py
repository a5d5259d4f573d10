import pytest

from crawler.content.document import Document
from crawler.content.shell import is_challenge, is_shell
from tests.benchmarks.content import ARTICLES, POSTGRES, PYTHON, SITE, articles, manual

APP = "<script src=/app.js></script>"
PROSE = "<p>An ordinary paragraph, which goes on for long enough to count as one.</p>" * 30
CHALLENGES = [
    "<title>Just a moment...</title><script>window._cf_chl_opt = {}</script>",
    "<title>Just a moment...</title>Enable JavaScript and cookies to continue",
    "<script src=/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1></script>",
    f"<title>Just a moment...</title>{APP}",
    "<title>shop.test</title><p>Please enable JS<script src=https://ct.captcha-delivery.com/c.js></script>",
    f'<title>Access to this page has been denied</title><div id="px-captcha"></div>{APP}',
    '<iframe src="/_Incapsula_Resource?CWUDNSAI=1">Request unsuccessful.</iframe>',
    "<script src=/_Incapsula_Resource?SWJIYLWA=1></script>",
    "<title></title><script>window.gokuProps = {}</script>",
    '<title>Making sure you&#39;re not a bot!</title><script id="anubis_challenge">{}</script>',
    "<title>Robot Check</title><form>We just need to make sure you're not a robot.</form>",
]


@pytest.mark.parametrize("html", CHALLENGES)
def test_interstitials_are_challenges_unless_rate_limited(html):
    flagged = [status for status in (200, 202, 403, 404, 429, 503) if is_challenge(status, {}, html.encode())]
    assert flagged == [200, 202, 403, 503]


def test_a_vendor_header_is_enough():
    assert is_challenge(403, {"cf-mitigated": "challenge"}, b"")
    assert is_challenge(405, {"x-amzn-waf-action": "captcha"}, b"")
    assert not is_challenge(429, {"cf-mitigated": "challenge"}, b"")


@pytest.mark.parametrize(
    ("status", "html"),
    [
        (
            403,
            "Forbidden<script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js>",
        ),
        (403, f"<title>Attention Required! | Cloudflare</title>Sorry, you have been blocked{APP}"),
        (503, f"<title>Please wait</title>Down for maintenance{APP}"),
        (200, f"<title>Just a moment</title>{APP}{PROSE}Verify you are human"),
        (
            200,
            f"<title>CAPTCHAs</title>{APP}<p>Look for <code>_cf_chl_opt</code> and 'Verify you are human'.",
        ),
        (200, f"<title>Contact</title><form>Confirm you are human<div class=g-recaptcha></div></form>{APP}"),
        (200, "<title>App</title><div id=root></div><script src=/_Incapsula_Resource?SWJIYLWA=1></script>"),
        (200, "<title>Shop</title><p>Hello<script src=https://js.datadome.co/tags.js></script>"),
    ],
)
def test_other_pages_are_not_challenges(status, html):
    assert not is_challenge(status, {"server": "cloudflare"}, html.encode())


@pytest.mark.parametrize(
    "html",
    [
        f"<div id=root></div>{APP}",
        f"<nav>{PROSE}</nav><app-root>Loading…</app-root><footer>{PROSE}</footer>{APP}",
        f"<h1>Shop</h1><noscript>You need to enable JavaScript to run this app.</noscript>{APP}",
        "<script type=module src=/main.js></script>",
        f"<h1>Results</h1><ul id=list></ul>{APP}",
        "<h1>Quotes</h1><a href=/2>Next</a><script>for (q of data) document.write(q)</script>",
        "<p id=x>Wait</p><script>x.innerHTML = '<a href=/n>Drawn</a>'</script>",
    ],
)
def test_shells(html):
    assert is_shell(Document(html, SITE))


@pytest.mark.parametrize(
    "html",
    [
        "<div id=root></div>",
        "<p>Hi<script async src=https://www.googletagmanager.com/gtag/js></script><script>gtag('js')</script>",
        "<p>Hi<script>s = document.createElement('script'); document.head.appendChild(s)</script>",
        "<p>Hi <script>document.write(new Date().getFullYear())</script>",
        f"<h1>Contact</h1><p>Write to us.{APP}",
        f"<img src=/comic.png>{APP}",
        "<script type=application/ld+json>{}</script>",
        f"<div id=root>{PROSE}</div><noscript>Please enable JavaScript</noscript>{APP}",
        f"<div id=app></div><noscript>{PROSE}</noscript>{APP}",
    ],
)
def test_plain_pages(html):
    assert not is_shell(Document(html, SITE))


def flagged(pages):
    return [
        url
        for url, html, *_ in pages
        if is_challenge(200, {}, html.encode()) or is_shell(Document(html, url))
    ]


@pytest.mark.skipif(not ARTICLES.is_dir(), reason="needs the article benchmark")
def test_real_pages_stay_on_http():
    assert len(flagged(articles())) <= 2


@pytest.mark.parametrize("root", [PYTHON, POSTGRES])
def test_manuals_stay_on_http(root):
    if not root.is_dir():
        pytest.skip("needs the Debian manual")
    assert set(flagged(manual(root))) <= {f"{SITE}search.html"}
