from dataclasses import replace

import pytest

from crawler.errors import CrawlerError
from crawler.output.read.stats import Stats, broken_links, summarise
from tests.output.folders import CRAWL, discard, every_layout, fill, page, url_of


@every_layout
def test_later_records_supersede_discards(tmp_path, layout):
    first = [page("a", depth=0, size=10), discard("b", "timeout"), discard("c", "timeout"), discard("d")]
    second = [page("b", size=20), discard("c"), page("http://www.other.co.uk/", size=60, status_code=203)]
    fill(tmp_path, first, second, **layout)
    domains = {"example.com": 2, "other.co.uk": 1}
    assert summarise(tmp_path) == Stats(
        3, {200: 2, 203: 1}, {0: 1, 1: 2}, domains, 30, 2, {"http_error": 2}, []
    )


def test_a_lone_file_and_an_empty_folder(tmp_path):
    fill(tmp_path / "a", [page(1), discard(2)])
    fill(tmp_path / "b")
    assert summarise(tmp_path / "a/pages.jsonl") == Stats(
        1, {200: 1}, {1: 1}, {"example.com": 1}, 100, 0, {}, []
    )
    assert summarise(tmp_path / "b") == Stats(0, {}, {}, {}, 0, 0, {}, [])


def test_a_line_that_is_no_page_is_named(tmp_path):
    fill(tmp_path, [page(1), page(2, depth="deep")])
    with pytest.raises(CrawlerError, match=r"line 2 .* is not a page"):
        summarise(tmp_path)


def test_shipped_parts_are_reported(tmp_path):
    fill(tmp_path, [page(n) for n in range(3)], rotate_bytes=1)
    for path in tmp_path.glob("*-00002.*"):
        path.unlink()
    stats = summarise(tmp_path)
    assert (stats.pages, stats.shipped_parts) == (2, [2])
    with pytest.raises(CrawlerError, match="put back"):
        broken_links(tmp_path)


@every_layout
def test_broken_links_come_with_every_page_that_holds_them(tmp_path, layout):
    harmless = [discard("robots", "robots_disallowed"), discard("twin", "duplicate"), discard("unlinked")]
    records = [
        page("a", outlinks=["gone?x=1&y=2#top", "gone?y=2&x=1&utm_source=z", "robots", "twin", "mended"]),
        page("b", outlinks=["%67one?x=1&y=2", "loop", "gone?x=9"]),
        discard("gone?x=1&y=2"),
        discard("loop", "too_many_redirects", 302),
        discard("mended", "timeout"),
        page("mended"),
    ]
    fill(tmp_path, records, harmless, **layout)
    assert [(link.url, link.outcome, link.status_code, link.pages) for link in broken_links(tmp_path)] == [
        (url_of("gone?x=1&y=2"), "http_error", 404, [url_of("a"), url_of("b")]),
        (url_of("loop"), "too_many_redirects", 302, [url_of("b")]),
    ]


@pytest.mark.parametrize(("mode", "count"), [("strip", 1), ("normalise", 0)])
def test_links_are_matched_under_the_folders_query_mode(tmp_path, mode, count):
    fill(
        tmp_path, [page("a", outlinks=["b?x=1"]), discard("b")], crawl=replace(CRAWL, options={"query": mode})
    )
    assert len(broken_links(tmp_path / "pages.jsonl")) == count
