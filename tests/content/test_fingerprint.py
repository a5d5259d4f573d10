import pytest

from crawler.content.document import Document
from crawler.content.fingerprint import fingerprint
from tests.benchmarks.content import PYTHON

PAGE = """<title>Title</title><script>build = 1</script><body class=has-footer>
<header>Welcome</header><nav><a href=/new>News</a></nav><div class=sidebar><a href=/r>Recent</a></div>
<main><header><h1>Heading</h1></header><p>One <a href="/x?utm_source=a">word</a> <img src=/i alt=Photo>
<pre>if a:\n  b</pre><aside>Footnote</aside><blockquote>Said<footer>Speaker</footer></blockquote>
<section id=copyright>Licence</section></main><div id=menu>Soup</div>
<p>Last updated 3 May</p><footer>© 2025</footer><div class=footer>Built Monday</div></body>"""


def changes(html, old, new):
    assert old in html
    before, after = (
        fingerprint(Document(page, "http://site.test/")) for page in (html, html.replace(old, new))
    )
    return before != after


@pytest.mark.parametrize(
    "old", ["2025", "Monday", "3 May", "Welcome", "News", "Recent", "build = 1", "utm_source=a", "has-footer"]
)
def test_boilerplate_does_not_count(old):
    assert not changes(PAGE, old, old + "0")


def test_reflowing_does_not_count():
    assert not changes(PAGE, "One ", "One\n   ")


@pytest.mark.parametrize(
    "old",
    ["Title", "Heading", "One", "/x", "src=/i", "Photo", "Footnote", "Speaker", "Licence", "Soup", "a:\n "],
)
def test_any_edit_of_content_counts(old):
    assert changes(PAGE, old, old + (" " if old.endswith(" ") else "s"))


@pytest.mark.parametrize("end", ["</main>", "</body>"])
@pytest.mark.parametrize("addition", ["<p>More</p>", "<a href=/more></a>"])
def test_additions_count(end, addition):
    assert changes(PAGE, end, addition + end)


def test_content_inside_an_unclosed_nav_counts():
    assert changes("<nav><a href=/>Home</a><main>One</main>", "One", "Two")


@pytest.mark.skipif(not PYTHON.is_dir(), reason="needs python3.11-doc")
def test_the_python_manual():
    html = (PYTHON / "library/bisect.html").read_text("utf-8")
    assert not changes(html, "Last updated on", "Last updated on 1 April, not")
    assert changes(html, "sorted order", "sorted orders")
    assert changes(html, "</body>", "<p>More</p></body>")
