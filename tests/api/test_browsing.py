"""The routes behind the dashboard's lists, sections, chart and reader."""

from datetime import UTC, datetime

import orjson
import pytest

from crawler.api.native.catalogue.finding import Wanted, find, row_of
from crawler.api.native.catalogue.rate import rate
from crawler.api.native.catalogue.sections import sections
from crawler.api.native.catalogue.table import Catalogue
from crawler.api.native.preview import preview
from crawler.output.read.view import View
from tests.api.servers import refusal
from tests.support.site import html

BEGAN = 1_800_000_000


def when(second):
    return datetime.fromtimestamp(BEGAN + second, UTC).isoformat()


def page(path, second=0, **fields):
    url = f"https://a.test{path}"
    return {
        "url": url,
        "final_url": url,
        "title": None,
        "status_code": 200,
        "fetched_at": when(second),
    } | fields


def discard(path, outcome="http_error", second=0):
    fields = {"outcome": outcome, "reason": "", "status_code": None, "discarded_at": when(second)}
    return {"url": f"https://a.test{path}"} | fields


@pytest.fixture
def catalogue_of(tmp_path):
    """Each call writes the folder anew, and updates the same catalogue."""
    catalogue = Catalogue("normalise")

    def update(pages, discards=(), seconds=60):
        for name, records in (("pages", pages), ("discarded", discards)):
            (tmp_path / f"{name}.jsonl").write_bytes(b"".join(orjson.dumps(each) + b"\n" for each in records))
        catalogue.update(View(tmp_path), seconds)
        return catalogue

    return update


def paths(catalogue, **wanted):
    rows, total = find(catalogue, Wanted(**wanted), 0, 100)
    assert total == len(rows)
    return [row["url"].removeprefix("https://a.test") for row in rows]


def test_each_url_is_listed_once_as_it_last_ended(catalogue_of):
    discards = [discard("/a", "timeout"), discard("/b", "timeout")]
    assert paths(catalogue_of([], discards), kind="failed") == ["/a", "/b"]
    catalogue = catalogue_of([page("/a")], [*discards, discard("/b", "noindex")])
    assert [paths(catalogue, kind=kind) for kind in ("stored", "failed", "left_out")] == [["/a"], [], ["/b"]]


def test_a_failure_stays_listed_when_a_refresh_keeps_the_earlier_copy(catalogue_of):
    catalogue = catalogue_of([page("/a", stale=True), page("/b", stale=True)], [discard("/a", "timeout")])
    assert (paths(catalogue, kind="failed"), paths(catalogue, kind="stored")) == (["/a"], ["/a", "/b"])


def test_an_update_that_runs_out_of_time_goes_on_and_one_after_a_rollback_starts_again(catalogue_of):
    pages = [page("/a"), page("/b")]
    for expected in (["/a"], ["/a", "/b"]):
        catalogue = catalogue_of(pages, seconds=-1)
        assert (paths(catalogue), catalogue.is_partial) == (expected, True)
    catalogue = catalogue_of([page("/a"), page("/c")])
    assert (paths(catalogue), catalogue.is_partial) == (["/a", "/c"], False)


def test_words_and_urls_are_found_however_they_are_spelt(catalogue_of):
    moved = page("/old", final_url="https://a.test/new?a=1&b=2", title="100% Straße")
    catalogue = catalogue_of([page("/caf%C3%A9"), moved, page("/it's")])
    found = {words: paths(catalogue, words=words) for words in ("CAFÉ", "strasse new", "%", "_", "'")}
    assert found == {"CAFÉ": ["/caf%C3%A9"], "strasse new": ["/old"], "%": ["/old"], "_": [], "'": ["/it's"]}
    assert row_of(catalogue, "https://a.test/new?b=2&a=1&utm_source=x#top")["title"] == "100% Straße"


def test_sections_are_folders_or_in_a_crowded_folder_the_starts_of_names(catalogue_of):
    flat = [page(f"/v1/ref/{start}-{number}.html") for start in ("sql", "app") for number in range(30)]
    others = [page("/v1/"), page("/v1/about/"), page("/v1/ref/sql-old/a"), page("/v1/faq/a?x=/y")]
    catalogue = catalogue_of(flat + others, [discard("/v1/faq/b"), discard("/elsewhere", "duplicate")])

    def counts(within):
        found = sections(catalogue, within)
        return [tuple(each.values()) for each in (*found["sections"], found["others"])]

    assert counts("") == [("a.test/v1/ref/", 61, 0), ("a.test/v1/faq/", 1, 1), ("a.test/v1/", 2, 0)]
    assert counts("a.test/v1/ref/")[:2] == [("a.test/v1/ref/sql-", 31, 0), ("a.test/v1/ref/app-", 30, 0)]
    assert len(paths(catalogue, section="a.test/v1/ref/sql-")) == 31


def test_the_rate_leaves_out_a_long_break_and_what_a_refresh_did_not_download(catalogue_of):
    pages = [page(f"/{number}", second) for number, second in enumerate([-500, 0, 0, 2, 90_000, 90_001])]
    catalogue = catalogue_of(pages, [discard("/gone", second=2)])
    first, second = rate(catalogue, BEGAN, None)["stretches"]
    assert first == {"start": BEGAN, "end": BEGAN + 3, "pages": [2, 0, 1], "failures": [0, 0, 1]}
    assert (second["start"], second["pages"]) == (BEGAN + 90_000, [1, 1])
    running = rate(catalogue, BEGAN, BEGAN + 90_299)
    assert (running["stepSeconds"], running["stretches"][1]["pages"]) == (5, [2] + [0] * 59)


def test_a_long_page_comes_in_parts_that_split_no_block():
    code = "```\n" + "line\n\n" * 30_000 + "```\n"
    markdown, parts, start = f"# Title\n\n{code}\n" + "Words.\n\n" * 9000, [], 0
    while start is not None:
        parts.append(preview(markdown, start))
        start = parts[-1]["next"]
    assert len(parts) > 1 and "".join(part["markdown"] for part in parts) == markdown
    assert [node["tag"] for part in parts for node in part["nodes"]] == ["h1", "pre"] + ["p"] * 9000


def test_a_preview_keeps_formulas_and_makes_no_tag_of_html():
    [paragraph] = preview(r"$a_1 \{b\}_2$ for $5 or *$6*<br><b>", 0)["nodes"]
    assert paragraph["children"] == [
        {"tag": "var", "children": [r"$a_1 \{b\}_2$"]},
        " for $5 or ",
        {"tag": "em", "children": ["$6"]},
        {"tag": "br", "children": []},
        "<b>",
    ]


def test_a_refresh_that_has_ended_is_not_resumed_but_takes_a_higher_limit(api, site):
    site["/"], site.fallback = html("/a", "/b"), html()
    api.wait(crawl_id := api.start(site.url(), maxPages=1))
    api.ok("POST", f"/crawl/{crawl_id}/refresh")
    api.wait(crawl_id)
    assert refusal(api.post(f"/crawl/{crawl_id}/resume", json={"maxPages": 9})) == (409, "refresh_ended")
    api.ok("POST", f"/crawl/{crawl_id}/refresh", maxPages=9)
    assert api.wait(crawl_id)["changes"] == {"added": 2, "changed": 0, "removed": 0}
