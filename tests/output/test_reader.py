import codecs
import re
import threading

import pytest
import zstandard

from crawler.errors import CrawlerError, UsageError
from crawler.output.read.reader import read, read_at, read_from
from crawler.output.write import writer
from crawler.output.write.folder import FolderStore
from tests.output.folders import CRAWL, every_layout, fill, page

PAGES = [page(n) for n in range(30)]
DATA = [each.data for each in PAGES]
LINES = b"".join(each.parts["pages"] for each in PAGES)


@every_layout
def test_unacknowledged_lines_are_not_read(tmp_path, layout):
    store = FolderStore(tmp_path, **layout)
    store.open(CRAWL, None)
    store.write(PAGES[:2])
    store.acknowledge()
    store.write(PAGES[2:])
    assert list(read(tmp_path)) == DATA[:2]
    assert [each for path in sorted(tmp_path.glob("pages*")) for each in read(path)] == DATA[:2]
    store.close(ended=True)
    assert list(read(tmp_path)) == DATA


@every_layout
def test_paging_beside_a_running_sink_gives_each_record_once(tmp_path, layout, monkeypatch):
    monkeypatch.setattr(writer, "SETTLE_SECONDS", 0)
    batches = [PAGES[start : start + 2] for start in range(0, 30, 2)]
    sink = threading.Thread(target=fill, args=(tmp_path / "out", *batches), kwargs=layout)
    sink.start()
    pairs, cursor, more = [], None, True
    while more:
        running = sink.is_alive()
        batch, cursor = read_from(tmp_path / "out", "pages", cursor, 3, 10**6)
        pairs += batch
        more = running or batch
    assert [record for _, record in pairs] == DATA
    assert all(re.fullmatch(r"[\w-]{1,60}", locator) for locator, _ in pairs)
    assert [read_at(tmp_path / "out", "pages", locator) for locator, _ in pairs] == DATA


def test_a_page_of_results_is_bounded_but_never_stuck(tmp_path):
    fill(tmp_path, PAGES)
    size = len(PAGES[0].parts["pages"])
    counts = [len(read_from(tmp_path, "pages", None, 5, most)[0]) for most in (1, 2 * size, 10**6)]
    assert counts == [1, 2, 5]


@every_layout
def test_bad_positions_are_usage_errors(tmp_path, layout):
    fill(tmp_path, PAGES, **layout)
    good = read_from(tmp_path, "pages", None, 1, 1)[1]
    check = good[-8:]
    far = "9" * 15
    for bad in ("../x", "1", good + "\n", "1-0-0-00000000", f"1-1-0-{check}", f"0-0-0-{check}",
                f"99-0-0-{check}", f"1-{far}-0-{check}", f"1-0-{far}-{check}", "9" * 9999):  # fmt: skip
        with pytest.raises(UsageError):
            read_from(tmp_path, "pages", bad, 1, 1)
        with pytest.raises(UsageError):
            read_at(tmp_path, "pages", bad)
    for stream in ("../pages", "warc", "link_graph", "changes"):
        with pytest.raises(UsageError):
            read_at(tmp_path, stream, good)


def test_a_cursor_into_rolled_back_records_is_refused(tmp_path):
    checkpoints = fill(tmp_path, PAGES[:2])
    cursor = read_from(tmp_path, "pages", None, 2, 10**6)[1]
    store = FolderStore(tmp_path)
    store.open(CRAWL, checkpoints[0])
    store.write(PAGES[1::-1])
    store.close(ended=True)
    with pytest.raises(UsageError, match="start again"):
        read_from(tmp_path, "pages", cursor, 2, 10**6)


def test_paging_goes_on_past_shipped_parts(tmp_path):
    fill(tmp_path, PAGES, rotate_bytes=1500)
    cursor = read_from(tmp_path, "pages", None, 2, 10**6)[1]
    shipped = len(list(read(tmp_path / "pages-00001.jsonl")))
    (tmp_path / "pages-00001.jsonl").unlink()
    assert [each for _, each in read_from(tmp_path, "pages", cursor, 99, 10**6)[0]] == DATA[shipped:]
    with pytest.raises(UsageError, match="moved away"):
        read_at(tmp_path, "pages", cursor)


@every_layout
def test_a_folder_without_its_checkpoint_is_read_by_name(tmp_path, layout):
    fill(tmp_path, PAGES, **layout)
    (tmp_path / "checkpoint.json").unlink()
    assert list(read(tmp_path)) == DATA


def test_a_copy_as_people_save_it_reads_the_same(tmp_path):
    fill(tmp_path, PAGES)
    saved = codecs.BOM_UTF8 + LINES.replace(b"\n", b"\r\n \r\n\n").rstrip()
    frames = b"".join(zstandard.compress(saved[start : start + 100]) for start in range(0, len(saved), 100))
    copies = {"pages.jsonl": saved, "a.txt": saved, "b.zst": zstandard.compress(saved), "c.zst": frames}
    for name, data in copies.items():
        (tmp_path / name).write_bytes(data)
        assert list(read(tmp_path / name)) == DATA
    assert list(read(tmp_path)) == DATA


@pytest.mark.parametrize("bad", [b'{"url": "torn', b"[1]", b"{}", b"\xff"])
@pytest.mark.parametrize(("name", "pack"), [("a.jsonl", bytes), ("a.zst", zstandard.compress)])
def test_a_bad_line_is_named(tmp_path, name, pack, bad):
    (tmp_path / name).write_bytes(pack(LINES + b"\n" + bad))
    with pytest.raises(CrawlerError, match=f"line 32 of .*{name}"):
        list(read(tmp_path / name))


def test_what_is_not_output_is_a_clear_error(tmp_path):
    (tmp_path / "cut.zst").write_bytes(zstandard.compress(LINES)[:-5])
    fill(tmp_path / "out", PAGES)
    (tmp_path / "out/pages.jsonl").unlink()
    for name, match in [
        ("cut.zst", "not whole"),
        (".", "no crawl output"),
        ("x", "no crawl"),
        ("out", "missing"),
    ]:
        with pytest.raises(CrawlerError, match=match):
            list(read(tmp_path / name))
