from tests.recrawl.test_cases import recrawl
from tests.site.test_recrawl import serve
from tests.support.crawling import crawl_into
from tests.support.site import html


async def test_a_link_marked_as_an_action_stays_unrequested_in_every_recrawl(site, tmp_path):
    marked = "<a data-method=delete href=/post/1>Bin</a><a data-method=delete href=/post/2>Bin</a>"
    serve(site, {"/": marked + "<a href=/a>A</a>", "/a": marked + html("/post/2").body, "/post/2": "Two"})
    first = await crawl_into(tmp_path / "1", site.url())
    third = await recrawl(await recrawl(first, "2"), "3")
    assert sorted(set(site.paths())) == ["/", "/a", "/post/2"]
    assert third.status.skipped == {"action": 1}
