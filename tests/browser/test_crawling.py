"""Whole crawls through the browser: what the site sees, and what is stored."""

import base64
import itertools
import json
import struct
import zlib

import pytest

import crawler
from crawler.browser.programs import available, how_to_install
from tests.support.members import Members
from tests.support.processes import lines, wait_until
from tests.support.site import Reply, address, html, in_turn, plain, redirect, slow, status

pytestmark = pytest.mark.skipif(not available(), reason="needs Chromium")
SCRIPT = "text/javascript"


def app(script, markup=""):
    return Reply(f"<!doctype html><title>App</title><div id=root></div>{markup}<script>{script}</script>")


def fetching(*urls):
    """An app that asks for all the URLs at once, and shows its path and the answers."""
    return app(f"""root.textContent = 'Loading'; Promise.all({json.dumps(urls)}.map(async url => {{
        const reply = await fetch(url); if (!reply.ok) throw 0; return reply.text();
    }})).then(texts => root.textContent = [location.pathname, ...texts].join(' '))""")


def test_two_workers_fetch_each_shared_script_once(site, cli):
    scripts = [f"/{number}.js" for number in range(12)]
    for path in scripts:
        site[path] = Reply("self.ran = (self.ran ?? 0) + 1", 200, {"Cache-Control": "immutable"}, SCRIPT)
    tags = "".join(f"<script src={path}></script>" for path in scripts)
    site.fallback = app("root.textContent = `${location.pathname} ran ${ran}`", tags)
    site["/robots.txt"] = status(404)
    pages = [f"/page{number}" for number in range(8)]
    cli.run("crawl", *map(site.url, pages), "--min-delay-seconds=0", "--workers=2", "--format=text")
    stored = lines(cli.folder / "crawl-output/pages.jsonl")
    assert sorted(page["text"].strip() for page in stored) == [f"{path} ran 12" for path in pages]
    assert sorted(site.paths()) == sorted(scripts + pages)


def test_requests_of_renders_keep_a_domains_concurrency_across_workers(site, cli):
    cors = Reply("far", headers={"Access-Control-Allow-Origin": "*"})
    site["/near"], site["/far"], site["/robots.txt"] = slow(0.1, plain("near")), slow(0.1, cors), status(404)
    far = site.url("/far", address(9))
    site.fallback = slow(0.05, fetching(*["/near"] * 3, far, far))
    seeds = [site.url(f"/{number}", address(host)) for host in range(2) for number in range(4)]
    flags = "--min-delay-seconds=0", "--workers=2", "--format=text", "--allow-private-addresses"
    cli.run("crawl", *seeds, *flags)
    stored = lines(cli.folder / "crawl-output/pages.jsonl")
    assert [page["text"].split()[1:] for page in stored] == [["near"] * 3 + ["far"] * 2] * 8
    assert site.most_at_once() == 2


async def test_the_delay_runs_from_a_renders_last_request(site, crawl):
    site["/data"] = plain("data")
    site["/a"] = site["/b"] = site["/c"] = app(
        "setTimeout(async () => root.innerHTML = location + await (await fetch('/data')).text(), 600)"
    )
    await crawl(*map(site.url, ("/a", "/b", "/c")), render="auto", min_delay_seconds=0.4)
    assert site.paths() == ["/a", "/data", "/b", "/data", "/c", "/data"]
    gaps = [later.at - hit.at for hit, later in itertools.pairwise(site.hits) if hit.path == "/data"]
    assert min(gaps) >= 0.4


async def test_a_429_to_a_render_pauses_the_domain_and_the_page_is_tried_again(site, crawl):
    site["/data"], site["/next"] = in_turn(status(429, Retry_After="1"), plain("data")), plain("next")
    site["/"] = app("""fetch('/data').then(async first => {
        const next = await fetch('/next');
        root.innerHTML = `${await first.text()} ${await next.text()}` })""")
    crawled = await crawl(site.url(), render="auto", formats=["text"])
    assert crawled.pages["/"]["text"].strip() == "data next"
    refused, after = next(pair for pair in itertools.pairwise(site.hits) if pair[0].status == 429)
    assert after.at - refused.at >= 1


async def test_a_placeholder_whose_data_failed_is_never_stored_as_the_page(site, crawl):
    site["/recovers"], site["/flaky"] = fetching("/flaky"), in_turn(status(500), plain("data"))
    site["/lost"], site["/down"] = fetching("/down"), status(500)
    crawled = await crawl(site.url("/recovers"), site.url("/lost"), render="auto", max_retries=1)
    assert ">/recovers data<" in crawled.pages["/recovers"]["html"]
    assert "/down got HTTP 500" in crawled.discards["/lost"]["reason"]


async def test_a_page_is_tried_again_only_if_it_seems_to_lack_what_failed(site, crawl):
    def shows(url):
        return f"fetch('{url}').then(async r => root.append(r.ok ? await r.text() : 'Something went wrong'))"

    text = "<div style='height: 3000px'>" + "A long introduction. " * 20 + "</div>"
    site["/short"] = app(shows("/orders"))
    site["/list"] = app(f"addEventListener('scroll', () => {shows('/batch')}, {{once: true}})", text)
    site["/whole"] = app("fetch('/counter')", text)
    for name in ("orders", "batch", "counter"):
        site[f"/{name}"] = in_turn(status(500), plain(f"The {name}"))
    crawled = await crawl(*map(site.url, ("/short", "/list", "/whole")), render="browser")
    assert "The orders" in crawled.pages["/short"]["html"] and "The batch" in crawled.pages["/list"]["html"]
    assert site.paths().count("/whole") == 1 and "/whole" in crawled.pages


def test_a_list_that_is_cut_is_marked_and_the_summary_says_so(site, cli):
    grow = "() => root.innerHTML += `<p style=height:999px>${location.pathname}`"
    site["/endless"], site["/short"] = app(f"(onscroll = {grow})()"), app(f"({grow})()")
    flags = "--min-delay-seconds=0", "--workers=1", "--max-scrolls=1"
    done = cli.run("crawl", site.url("/endless"), site.url("/short"), *flags)
    marks = {
        page["url"]: page.get("still_growing") for page in lines(cli.folder / "crawl-output/pages.jsonl")
    }
    assert marks == {site.url("/endless"): True, site.url("/short"): None}
    assert "1 page kept loading more until a limit was reached: raise --max-scrolls" in done.stderr


def test_a_render_has_the_crawls_session_and_no_cookie_reaches_the_folder(site, cli):
    members = Members(site)
    site["/app"] = Reply(fetching("/1").body, headers={"Set-Cookie": "own=xyzzy"})
    login = [f"--login-field={name}={value}" for name, value in members.options()["login_fields"].items()]
    login.append(f"--login-url={site.url('/login')}")
    cli.run("crawl", site.url("/app"), *login, "--min-delay-seconds=0", "--workers=1")
    (page,) = lines(cli.folder / "crawl-output/pages.jsonl")
    assert "Minutes of meeting /1" in page["html"] and members.cookies(site.hits[-1])["own"] == "xyzzy"
    kept = b"".join(path.read_bytes() for path in (cli.folder / "crawl-output").rglob("*") if path.is_file())
    assert not any(secret.encode() in kept for secret in ("xyzzy", *members.issued))


ROUTER = """const draw = () => root.innerHTML = `<h1>Route ${location.hash.slice(1) || '/'}</h1>
    <a href="#/">home</a> <a href="#/guide">guide</a> <a href="#/guide#part">part</a> <a href="#top">top</a>
    <a href="#!/old">old</a> <a href="#!">nothing</a> <a href="#/item?id=1">1</a> <a href="#/item?id=2">2</a>
    <a href="/slides">slides</a>`; onhashchange = draw; draw()"""


async def test_hash_routes_are_pages_and_sections_are_not(site, crawl):
    site["/"] = app(ROUTER, "<link rel=canonical href=/>")
    site["/slides"] = html("#/2", "#!/3", "#end", text="Slides")
    crawled = await crawl(site.url(), render="auto", formats=["text", "chunks"])
    routes = ["/guide", "!/old", "/item?id=1", "/item?id=2"]
    assert {path: page["text"].splitlines()[0] for path, page in crawled.pages.items()} == {
        "/": "Route /",
        "/slides": "Slides",
        **{f"/#{route}": f"Route {route}" for route in routes},
    }
    assert set(site.paths()) == {"/", "/slides"} and not crawled.discards
    assert crawled.pages["/#/guide"]["chunks"][0]["url"] == site.url("/#/guide")


async def test_docsifys_links_to_sections_are_not_routes(site, crawl):
    site["/"] = app("""root.innerHTML = `<article class=markdown-section>${location.hash}
        <a href="#/?id=top">top</a> <a href="#/guide?id=one">1</a> <a href="#/guide?id=two">2</a>`""")
    assert set((await crawl(site.url(), render="auto")).pages) == {"/", "/#/guide"}


def test_scraping_a_route_gives_that_route_even_after_a_redirect(site, cli):
    site["/docs"], site["/docs/"] = redirect("/docs/"), app(ROUTER, f"<p>{'Plenty of prose. ' * 40}</p>")
    done = cli.run("scrape", site.url("/docs#/configuration"), "--format=markdown", "--min-delay-seconds=0")
    assert done.stdout.startswith("# Route /configuration")


def png_size(png):
    assert png.startswith(b"\x89PNG")
    return struct.unpack(">II", png[16:24])


async def test_a_screenshot_is_a_file_of_the_whole_page_with_its_images(site, crawl):
    site["/"] = Reply("<!doctype html><body style='margin: 0; height: 2000px'>Tall<br><img src=/logo.svg>")
    site["/logo.svg"] = plain("<svg xmlns='http://www.w3.org/2000/svg'/>", "image/svg+xml")
    crawled = await crawl(site.url(), render="auto", formats=["screenshot"])
    name = crawled.pages["/"]["screenshot"]
    assert name.startswith("files/") and png_size((crawled.folder / name).read_bytes()) == (1280, 2000)
    assert site.paths() == ["/", "/logo.svg"]
    png = (crawled.folder / name).read_bytes()
    pixels = zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :], 100_000)
    assert len(set(pixels)) > 20  # the shades of the letters' edges, so it is not blank

    page = await crawler.scrape(site.url(), formats=["screenshot"], min_delay_seconds=0)
    assert png_size(base64.b64decode(page.screenshot.removeprefix("data:image/png;base64,"))) == (1280, 2000)


async def test_actions_go_on_after_one_leads_to_another_page(site, crawl):
    site["/"] = Reply("<form action=/found><input name=q></form>")
    site["/found?q=tea"] = Reply("<button onclick='this.after(\"Green tea\")'>Show</button>")
    actions = [
        {"type": "click", "selector": "input"},
        {"type": "write", "text": "tea"},
        {"type": "press", "key": "ENTER"},
        {"type": "click", "selector": "button"},
        {"type": "executeJavascript", "script": "return location.search"},
    ]
    page = (await crawl(site.url(), render="auto", actions=actions)).pages["/"]
    assert page["final_url"] == site.url("/found?q=tea") and "</button>Green tea" in page["html"]
    assert page["actions"] == {"javascriptReturns": [{"type": "string", "value": "?q=tea"}]}


def test_a_shell_without_a_browser_names_the_command_that_installs_one(site, cli, monkeypatch):
    site["/"] = app("root.innerHTML = 'Drawn'")
    monkeypatch.setattr("crawler.browser.programs._PROGRAMS", ())
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"ID": "raspbian", "ID_LIKE": "debian"})
    monkeypatch.setattr("sys.platform", "linux")
    assert how_to_install().endswith("run: sudo apt install chromium-headless-shell")
    done = cli.run("scrape", site.url(), "--min-delay-seconds=0", env={"CRAWLER_CHROMIUM": "/nonexistent"})
    assert "needs a browser: set CRAWLER_CHROMIUM" in done.stderr


def test_a_scrape_takes_its_turn_among_a_crawls_250_renders(site, cluster):
    site["/data"], site["/robots.txt"], site.fallback = slow(1, plain("data")), status(404), fetching("/data")
    site["/other"], site["/quick"] = fetching("/quick"), plain("quick")
    seeds = [site.url(f"/{number}", address(number % 50)) for number in range(250)]
    cluster.start("worker")
    cluster.run("enqueue", *seeds, "--min-delay-seconds=0")
    wait_until(lambda: "/data" in site.paths())
    done = cluster.run("scrape", site.url("/other"), "--min-delay-seconds=0")
    paths = site.paths()
    assert "/other quick" in done.stdout
    assert paths[paths.index("/other") : paths.index("/quick")].count("/data") <= 12
