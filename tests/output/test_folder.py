import errno
import multiprocessing
import os
import shutil
import signal
import subprocess
from dataclasses import replace

import duckdb
import orjson
import pytest

from crawler.errors import CrawlerError, Refusal, UsageError
from crawler.output import disk
from crawler.output.write import folder, writer
from crawler.output.write.folder import FolderBusy, FolderInfo, FolderStore, describe
from tests.output.folders import ARCHIVED, CRAWL, discard, every_layout, fill, page, snapshot, url_of, urls_in

OTHER = replace(CRAWL, name="other", id="id-2")
TEN = [page(n) for n in range(10)]


def names(directory):
    return {path.name for path in directory.iterdir()} - {folder.LOCK_FILE, "checkpoint.json"}


def refused(directory, checkpoint, match, crawl=CRAWL, **layout):
    before = snapshot(directory)
    with pytest.raises(Refusal, match=match) as refusal:
        FolderStore(directory, **layout).open(crawl, checkpoint)
    assert "\n" not in str(refusal.value) and not isinstance(refusal.value, FolderBusy)
    assert snapshot(directory) == before


def resume(directory, checkpoint, batch=(), crawl=CRAWL, **layout):
    store = FolderStore(directory, **layout)
    store.open(crawl, checkpoint)
    checkpoint = store.write(batch)
    store.close(ended=True)
    return checkpoint


def test_files_exist_even_when_empty(tmp_path):
    fill(tmp_path / "a")
    fill(tmp_path / "b", crawl=ARCHIVED)
    usual = {"pages.jsonl", "link_graph.jsonl", "discarded.jsonl"}
    assert names(tmp_path / "a") == usual
    assert names(tmp_path / "b") == usual | {"changes.jsonl", "sitemaps.jsonl", "archive.warc.gz"}


def test_describe_follows_the_options(tmp_path):
    assert describe(tmp_path) is None
    checkpoint = fill(tmp_path, [page(1), discard(2)])[-1]
    resume(tmp_path, checkpoint, crawl=replace(CRAWL, options={"max_pages": 5}))
    assert describe(tmp_path) == FolderInfo("docs", "id-1", {"max_pages": 5}, False, 2)


@every_layout
def test_opening_an_ended_crawl_changes_nothing(tmp_path, layout):
    checkpoint = fill(tmp_path, TEN, **layout)[-1]
    before = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    resume(tmp_path, checkpoint)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("change", "match"),
    [
        (lambda path: path.rename(path.with_name("mine")), "moved or deleted"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "shortened"),
        (lambda path: path.write_bytes(b"X" + path.read_bytes()[1:]), "edited"),
        (lambda path: path.write_bytes(path.read_bytes()[:-2] + b"X\n"), "edited"),
        (lambda path: path.write_bytes(path.read_bytes() + b'{"url":"mine"}\n'), "added to"),
    ],
)
@pytest.mark.parametrize("which", [1, 2])
@every_layout
def test_a_changed_file_is_refused(tmp_path, layout, change, match, which):
    checkpoints = fill(tmp_path, TEN[:2], TEN[2:], ended=False, **layout)
    change(min(tmp_path.glob("pages*")))
    refused(tmp_path, checkpoints[which], match)


def test_someone_elses_line_is_told_from_an_unacknowledged_batch(tmp_path):
    store, path = FolderStore(tmp_path), tmp_path / "pages.jsonl"
    checkpoint = store.open(CRAWL, None)
    store.write(TEN)
    store.close(ended=False)
    ours = path.read_bytes()
    for data in (ours + b'{"url":"mine"}\n', b'{"url":"mine"}\n', ours[:500] + b"X" + ours[501:]):
        path.write_bytes(data)
        refused(tmp_path, checkpoint, "added to")
    path.write_bytes(ours)
    resume(tmp_path, checkpoint)
    assert path.read_bytes() == b"" and "rolled-back" not in names(tmp_path)


@pytest.mark.parametrize("padding", [0, 4096])
def test_a_torn_batch_is_cut_and_kept(tmp_path, padding):
    store, path = FolderStore(tmp_path), tmp_path / "pages.jsonl"
    checkpoint = store.open(CRAWL, None)
    store.write(TEN)
    store.close(ended=False)
    torn = (path.read_bytes()[:700] + bytes(padding))[: path.stat().st_size]
    path.write_bytes(torn)
    resume(tmp_path, checkpoint)
    assert path.read_bytes() == b""
    assert [each.read_bytes() for each in tmp_path.glob("rolled-back/*.torn")] == [torn]


def test_a_change_under_a_running_sink_stops_it(tmp_path):
    store = FolderStore(tmp_path)
    store.open(CRAWL, None)
    (tmp_path / "pages.jsonl").rename(tmp_path / "mine")
    before = snapshot(tmp_path)
    with pytest.raises(Refusal, match="moved"):
        store.write(TEN)
    store.close(ended=False)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["pages.jsonl", "discarded-00003.jsonl.zst", "checkpoint.json"])
def test_files_of_our_names_are_refused(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    refused(tmp_path, None, "not written by")


def test_a_later_parts_name_is_refused(tmp_path):
    checkpoint = fill(tmp_path, TEN, compress=True)[-1]
    (tmp_path / "pages-00002.jsonl.zst").write_text("mine")
    refused(tmp_path, checkpoint, "not written by this crawl")


def test_unrelated_files_are_left_alone(tmp_path):
    (tmp_path / ".crawler").mkdir()
    (tmp_path / "notes.jsonl").write_text("mine")
    checkpoint = fill(tmp_path, TEN)[-1]
    (tmp_path / "pages.jsonl.zst").write_text("my copy")
    resume(tmp_path, checkpoint)
    assert (tmp_path / "notes.jsonl").read_text() == "mine"
    assert (tmp_path / "pages.jsonl.zst").read_text() == "my copy"


def test_another_crawls_folder_is_refused(tmp_path):
    fill(tmp_path, TEN)
    refused(tmp_path, None, "holds another crawl", crawl=OTHER)


@every_layout
@pytest.mark.parametrize("ended", [False, True])
def test_a_folder_without_records_is_taken_over(tmp_path, layout, ended):
    fill(tmp_path, crawl=ARCHIVED, ended=ended, **layout)
    fill(tmp_path, TEN, crawl=OTHER)
    assert names(tmp_path) == {"pages.jsonl", "link_graph.jsonl", "discarded.jsonl"}
    assert (describe(tmp_path).id, describe(tmp_path).records) == ("id-2", 10)


def test_a_checkpoint_belongs_to_one_folder(tmp_path):
    checkpoint = fill(tmp_path / "a", TEN)[-1]
    fill(tmp_path / "b", TEN)
    refused(tmp_path / "b", checkpoint, "different folder")
    refused(tmp_path / "b", b"another store's", "different folder")
    refused(tmp_path / "new", checkpoint, "different folder")
    assert not (tmp_path / "new").exists()


@every_layout
def test_a_folder_may_be_copied_but_not_be_stale(tmp_path, layout):
    first = fill(tmp_path / "a", TEN[:5], **layout)[-1]
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    second = resume(tmp_path / "b", first, TEN[5:])
    assert urls_in(tmp_path / "b", "pages*") == [each.url for each in TEN]
    refused(tmp_path / "a", second, "lacks records")


@every_layout
def test_a_checkpoint_of_an_abandoned_history_is_refused(tmp_path, layout):
    checkpoints = fill(tmp_path, TEN[:1], TEN[1:], ended=False, **layout)
    resume(tmp_path, checkpoints[1], TEN[:0:-1])
    refused(tmp_path, checkpoints[2], "snapshot")


def test_a_later_format_is_refused(tmp_path):
    fill(tmp_path)
    assert orjson.loads((tmp_path / "checkpoint.json").read_bytes())["format_version"] == 2
    (tmp_path / "checkpoint.json").write_text('{"format_version": 3}')
    refused(tmp_path, None, "format version 3.*upgrade")


def test_the_first_open_fixes_the_layout(tmp_path):
    checkpoint = fill(tmp_path / "a", TEN, rotate_bytes=10**6)[-1]
    refused(tmp_path / "a", checkpoint, "`rotate_bytes` 1000000", compress=True)
    refused(tmp_path / "a", checkpoint, "layout cannot change", rotate_bytes=5)
    resume(tmp_path / "a", checkpoint, [page("more")])
    assert urls_in(tmp_path / "a", "pages-00002.jsonl") == [url_of("more")]
    with pytest.raises(UsageError):
        FolderStore(tmp_path, rotate_bytes=0)


@every_layout
def test_acknowledged_records_are_set_aside(tmp_path, layout):
    checkpoints = fill(tmp_path, TEN[:3], TEN[3:], ended=False, **layout)
    resume(tmp_path, checkpoints[1])
    assert urls_in(tmp_path, "pages*") == [each.url for each in TEN[:3]]
    assert sorted(urls_in(tmp_path, "rolled-back/*pages*")) == [each.url for each in TEN[3:]]


def test_a_part_is_finished_only_once_redis_has_kept_it(tmp_path, monkeypatch):
    store = FolderStore(tmp_path, rotate_bytes=1500)
    store.open(CRAWL, None)
    store.write(TEN[:7])
    for now, finished in [(100, []), (102, []), (103, ["pages-00001.jsonl"])]:
        monkeypatch.setattr(writer, "monotonic", lambda now=now: now)
        store.acknowledge()
        assert [path.name for path in tmp_path.glob("pages-*")] == finished
    store.close(ended=False)
    assert 1500 <= (tmp_path / "pages-00001.jsonl").stat().st_size < 1500 + len(TEN[0].parts["pages"])
    assert "pages.open-00002.jsonl" in names(tmp_path)


def test_shipped_parts_are_not_missed_unless_redis_went_back(tmp_path):
    checkpoints = fill(tmp_path, TEN[:3], TEN[3:], rotate_bytes=1500)
    for path in tmp_path.glob("*-0*"):
        path.unlink()
    refused(tmp_path, checkpoints[1], "that part is gone")
    resume(tmp_path, checkpoints[2], [page("more")])
    assert urls_in(tmp_path, "pages-*") == [url_of("more")]


def test_a_held_page_stands_however_it_comes_again(tmp_path):
    first = [page("old", final_url=url_of("new")), page("flaky"), discard("down", "timeout"), discard("gone")]
    checkpoints = fill(tmp_path, first, compress=True)
    again = [page("new"), discard("old", "duplicate"), discard("flaky"), page("down"), discard("gone")]
    resume(tmp_path, checkpoints[0], again)
    assert urls_in(tmp_path, "pages-*") == [url_of("old"), url_of("flaky"), url_of("down")]
    assert urls_in(tmp_path, "discarded-*") == [url_of("down"), url_of("gone")]


@pytest.mark.parametrize("ended", [False, True])
def test_zstd_and_duckdb_read_the_parts(tmp_path, ended):
    fill(tmp_path, TEN[:1], TEN[1:], compress=True, rotate_bytes=800, ended=ended)
    assert len(list(tmp_path.glob("pages*"))) > 1
    assert duckdb.sql(f"SELECT count(DISTINCT url) FROM '{tmp_path}/pages*.jsonl.zst'").fetchall() == [(10,)]
    assert duckdb.sql(f"SELECT count(*) FROM '{tmp_path}/discarded*.jsonl.zst'").fetchall() == [(0,)]
    if not shutil.which("zstd"):
        pytest.skip("the zstd command is not installed")
    parts = [*sorted(tmp_path.glob("pages*")), *tmp_path.glob("discarded*")]
    assert subprocess.check_output(["zstd", "-dc", *parts]) == b"".join(each.parts["pages"] for each in TEN)


@pytest.mark.parametrize("path", ["../x", "/x", "files/../../x", "files/ab/..", "pages.jsonl", None])
def test_a_body_stays_under_files(tmp_path, path):
    store = FolderStore(tmp_path / "out")
    store.open(CRAWL, None)
    before = snapshot(tmp_path)
    with pytest.raises(CrawlerError, match="not a path under files/"):
        store.write([page(1, body=b"x", file=path)])
    store.close(ended=False)
    assert snapshot(tmp_path) == before


def test_a_full_disk_leaves_whole_lines(tmp_path, monkeypatch):
    def append(path, pieces, real=disk.append):
        if path.name != "link_graph.jsonl":
            return real(path, pieces)
        real(path, [pieces[0][:10]])
        raise OSError(errno.ENOSPC, "No space left on device")

    checkpoint = fill(tmp_path, TEN[:2])[-1]
    store = FolderStore(tmp_path)
    store.open(CRAWL, checkpoint)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(disk, "append", append)
        store.write(TEN[2:])
    store.close(ended=False)
    assert urls_in(tmp_path, "pages*") == urls_in(tmp_path, "link_graph*") == [url_of(0), url_of(1)]
    resume(tmp_path, checkpoint, TEN[2:])
    assert urls_in(tmp_path, "pages*") == [each.url for each in TEN]


def _sink_with_a_child(directory, pipe):
    FolderStore(directory).open(CRAWL, None)
    if os.fork() == 0:
        pipe.send(os.getpid())
    signal.pause()


def test_the_lock_dies_with_its_process_and_not_its_children(tmp_path):
    ours, theirs = multiprocessing.Pipe()
    sink = multiprocessing.get_context("spawn").Process(target=_sink_with_a_child, args=(tmp_path, theirs))
    sink.start()
    child = ours.recv()
    try:
        with pytest.raises(FolderBusy):
            FolderStore(tmp_path).open(CRAWL, None)
        sink.kill()
        sink.join()
        resume(tmp_path, None)
    finally:
        sink.kill()
        os.kill(child, signal.SIGKILL)
