import pytest

from crawler.content.document import Document
from crawler.content.readable import readable
from tests.content.test_formats import SITE, get


@pytest.mark.parametrize(
    ("html", "anchor"),
    [
        ("<section id=s><h2 id=own>Install</h2></section>", "own"),
        ("<h2><a name=inside></a>Install</h2>", "inside"),
        ("<h2><span class=mw-headline id=inside>Install</span></h2>", "inside"),
        ("<p>Text</p><a id=before></a>\n<!-- c --><h2>Install</h2>", "before"),
        ("<p><a name=before></a></p><h2>Install</h2>", "before"),
        ("<div id=section><div class=titlepage><div><h2>Install</h2></div></div></div>", "section"),
        ("<section id=é><span id=label></span><h2>Install<a href=#%C3%A9>¶</a></h2></section>", "é"),
        ("<h2>Install <a href=/a/b#full>#</a></h2>", "full"),
        ("<div id=page><p>Text</p><h2>Install</h2></div>", None),
        ("<p id=earlier>Text</p><h2>Install</h2>", None),
    ],
)
def test_a_heading_keeps_the_id_that_lands_on_it(html, anchor):
    assert get("metadata", html)["headings"] == [{"level": 2, "text": "Install", "id": anchor}]
    assert readable(Document(html, f"{SITE}/a/b")).select_one("h2").attr("id") == anchor


@pytest.mark.parametrize(
    "html",
    [
        '<h2>Install<a class="headerlink" href="#a" title="Permanent link"></a></h2>',
        '<h2>Install<a href="#a" aria-label="Direct link to Install">&#8203;</a></h2>',
        "<h2><span class=permalink><a href=#a>◆&nbsp;</a></span>Install</h2>",
        "<h2 id=a><a class=header href=#a>Install</a></h2>",
        "<h2>Install <a class=anchor-link href=#a><img src=link.svg alt='Link icon'></a></h2>",
        "<h2>Install</h2><a href=#a><svg></svg><span class=sr-only>Section titled Install</span></a>",
    ],
)
def test_permalinks_are_dropped(html):
    assert get("markdown", html) == "## Install"


def test_other_links_within_the_page_stay():
    html = "<h2>See <a href=#b>b</a></h2><a href=#n>*</a> <a href=#c><code>#</code></a> <a href=/o#d>§</a>"
    page = f"{SITE}/a/b"
    assert get("markdown", html) == f"## See [b]({page}#b)\n\n[\\*]({page}#n) [`#`]({page}#c) [§]({SITE}/o#d)"
