import json
import random
from pathlib import Path

import pytest

from crawler.errors import CrawlerError, Refusal, UsageError
from crawler.model.records import Record, line
from crawler.output.lines import Line, Source
from crawler.output.read.previous import PreviousFolder
from tests.output.folders import ARCHIVED, discard, every_layout, fill, page, url_of


def unchanged(url, locator):
    return Record("page", url, {"carry": locator.encode()})


@every_layout
@pytest.mark.parametrize("warc", [False, True])
def test_unchanged_pages_are_copied_whole_in_any_order(tmp_path, layout, warc):
    records = [page(n, outlinks=[n + 1], archived=True, text="x" * 20_000) for n in range(20)]
    records.append(page("moved", final_url=url_of("here"), archived=True))
    records.append(page("a.pdf", body=b"%PDF", file="files/ab/ab12.pdf"))
    fill(tmp_path, records[:15], records[15:], crawl=ARCHIVED, **layout)
    listed = list(PreviousFolder(tmp_path).pages())
    assert [each[1:] for each in listed] == [(record.data, record.outlinks) for record in records]
    previous = PreviousFolder(tmp_path, warc=warc)
    assert previous.has_warc
    for (locator, _, _), record in random.Random(1).sample(list(zip(listed, records, strict=True)), 22):
        left_out = {"changes"} if warc else {"changes", "warc"}
        parts = {name: data for name, data in record.parts.items() if name not in left_out}
        assert previous.fill_in(unchanged(record.url, locator)) == Record("page", record.url, parts)
    previous.close()


def test_only_standing_discards_are_listed(tmp_path):
    fill(tmp_path, [discard("a", "timeout"), discard("b", "timeout"), page("a"), discard("b")])
    previous = PreviousFolder(tmp_path)
    assert list(previous.discards()) == [discard("b").data]
    assert not previous.has_warc


def test_the_record_found_must_be_that_urls(tmp_path):
    fill(tmp_path, [page("a?utm_source=x")])
    [(locator, _, _)] = PreviousFolder(tmp_path).pages()
    assert PreviousFolder(tmp_path).fill_in(unchanged(url_of("a"), locator)).data["url"] == url_of(
        "a?utm_source=x"
    )
    with pytest.raises(Refusal, match="no longer holds"):
        PreviousFolder(tmp_path).fill_in(unchanged(url_of("b"), locator))
    path = tmp_path / "pages.jsonl"
    path.write_bytes(path.read_bytes().replace(b"<p>", b"<b>"))
    with pytest.raises(Refusal, match="no longer holds"):
        PreviousFolder(tmp_path).fill_in(unchanged(url_of("a"), locator))


def test_a_folder_that_is_not_whole_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(UsageError, match="not an output folder"):
            PreviousFolder(path)
    fill(tmp_path, [page(1), page(2)], rotate_bytes=1)
    (tmp_path / "link_graph-00002.jsonl").write_bytes(b"")
    with pytest.raises(CrawlerError, match=r"differ at https://example\.com/2"):
        list(PreviousFolder(tmp_path).pages())
    (tmp_path / "pages-00001.jsonl").unlink()
    with pytest.raises(CrawlerError, match=r"part 1 .* moved away"):
        PreviousFolder(tmp_path)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"content_key": "c12", "file": f"files/ab/{'a' * 64}.png", "stale": True},
        {"metadata": {"file": "a", "stale": True}},
        {"title": ',"html":"', "headers": {"a": "b", "html": "c"}},
        {"html": "x" * 500 + ',"file":"a"}\n,'},
    ],
)
def test_a_page_is_described_whole_without_its_html(fields):
    head = {"url": url_of(1), "title": "A", "headers": {}, "body_hash": "1", "nofollow": True}
    record = head | {"html": "<p>" * 200} | fields
    for written in (line(record), json.dumps(record).encode(), line(dict(sorted(record.items())))):
        found = Line(Source(Path()), 0, 0, 1, written).parse_without_html()
        assert found.items() <= record.items()
        assert record.keys() - found.keys() <= {"html", "metadata"}
    if "headers" not in fields:
        assert "html" not in Line(Source(Path()), 0, 0, 1, line(record)).parse_without_html()
