"""Nothing that goes wrong in writing one crawl stops the sink, or holds up another crawl."""

import contextlib
import json
import shutil
import sqlite3

import pytest

from tests.faults.rig import QUICK, assert_exits, assert_running, stop
from tests.support.processes import REPO, lines, wait_until
from tests.support.site import tree

PAGES = 12
STORES = '''
import pathlib
from plugins import SqliteStore

ERRORS = {"open": KeyError, "write": SystemExit, "acknowledge": StopIteration, "close": ValueError}

class Impatient(SqliteStore):
    """The example, without SQLite's own five seconds of waiting for a lock."""

    def write(self, records):
        self.db.execute("PRAGMA busy_timeout = 10")
        return super().write(records)

class Faulty(SqliteStore):
    """For the crawl `bad`, the method named in the file `fault` fails."""

    def check(self, method):
        fault = pathlib.Path("fault")
        if self.name == "bad" and fault.exists() and fault.read_text() == method:
            raise ERRORS[method](method)

    def open(self, crawl, checkpoint):
        self.name = crawl.name
        self.check("open")
        return super().open(crawl, checkpoint)

    def write(self, records):
        checkpoint = super().write(records)
        if records:
            self.check("write")
        return checkpoint

    def acknowledge(self):
        self.check("acknowledge")

    def close(self, *, ended):
        super().close(ended=ended)
        self.check("close")
'''


@pytest.fixture
def seed(site, tmp_path):
    site.fallback = tree(PAGES)
    shutil.copy(REPO / "docs/examples/plugins.py", tmp_path)
    (tmp_path / "stores.py").write_text(STORES)
    return site.url("/0")


def titles(database):
    with contextlib.closing(sqlite3.connect(database)) as db:
        return sorted(int(title) for (title,) in db.execute("SELECT title FROM pages"))


def wait_until_written(rig, name):
    wait_until(lambda: not rig.client.sismember("crawler:_undrained", name), what=f"{name} to be written")


def crawl_without_a_sink(rig, seed, name, *flags):
    rig.run("enqueue", seed, "--crawl", name, *QUICK, *flags)
    wait_until(lambda: rig.client.hget(f"crawler:{name}:stats", "status") == b"completed")


@contextlib.contextmanager
def reading(database):
    """Hold a read transaction, during which SQLite lets nobody commit."""
    with contextlib.closing(sqlite3.connect(database, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM pages").fetchall()
        yield


def test_a_reader_holds_the_database_of_one_crawl(rig, seed):
    rig.run("enqueue", seed, "--crawl", "bad", *QUICK)
    sink = rig.sink("--plugin", "stores:Impatient")
    wait_until(lambda: rig.client.exists("crawler:bad:checkpoint"))
    with reading(rig.folder / "bad.sqlite"):
        rig.start("worker")
        wait_until(lambda: "database is locked" in sink.log.read_text())
        rig.run("enqueue", seed, "--crawl", "good", *QUICK)
        wait_until_written(rig, "good")
        assert titles(rig.folder / "good.sqlite") == list(range(PAGES))
        assert rig.client.xlen("crawler:bad:results") == PAGES
    wait_until_written(rig, "bad")
    assert titles(rig.folder / "bad.sqlite") == list(range(PAGES))
    stop(sink)
    waiting, again = sink.log.read_text().splitlines()
    assert "sink of bad is waiting: Impatient raised OperationalError: database is locked" in waiting
    assert again == "crawler: crawl bad is being written again"


@pytest.mark.parametrize("method", ["open", "write", "acknowledge", "close"])
def test_any_method_of_a_store_fails(rig, seed, method):
    (rig.folder / "fault").write_text(method)
    rig.start("worker")
    crawl_without_a_sink(rig, seed, "bad")
    sink = rig.sink("--plugin", "stores:Faulty", "--until-done")
    wait_until(lambda: "Faulty raised" in sink.log.read_text())
    rig.run("enqueue", seed, "--crawl", "good", *QUICK)
    wait_until_written(rig, "good")
    assert_running(sink)
    (rig.folder / "fault").unlink()
    assert assert_exits(sink).count("Faulty raised") == 1
    assert titles(rig.folder / "bad.sqlite") == titles(rig.folder / "good.sqlite") == list(range(PAGES))


def results_of_the_wrong_type(client):
    client.rename("crawler:bad:results", "aside")
    client.set("crawler:bad:results", "text")
    return "WRONGTYPE", lambda: client.rename("aside", "crawler:bad:results")


def an_unreadable_record(client):
    entry_id = client.xadd("crawler:bad:results", {"record": b"\xc1 no msgpack"})
    return f"entry {entry_id.decode()} in", lambda: client.xdel("crawler:bad:results", entry_id)


def an_option_of_a_later_release(client):
    stored = client.get("crawler:bad:options")
    client.set("crawler:bad:options", json.dumps(json.loads(stored) | {"from_the_future": 1}))
    return "from_the_future", lambda: client.set("crawler:bad:options", stored)


@pytest.mark.parametrize(
    "damage", [results_of_the_wrong_type, an_unreadable_record, an_option_of_a_later_release]
)
def test_one_crawl_cannot_be_read_from_redis(rig, seed, damage):
    rig.start("worker")
    crawl_without_a_sink(rig, seed, "bad")
    cause, mend = damage(rig.client)
    (line,) = assert_exits(rig.sink("--until-done"), 1).splitlines()
    assert cause in line

    sink = rig.sink()
    wait_until(lambda: "crawl bad is not being written" in sink.log.read_text())
    rig.run("enqueue", seed, "--crawl", "good", *QUICK)
    wait_until_written(rig, "good")
    mend()
    wait_until_written(rig, "bad")
    stop(sink)
    assert sink.log.read_text().count(cause) == 1
    for name in ("good", "bad"):
        pages = lines(rig.folder / "out" / name / "pages.jsonl")
        assert sorted(int(page["title"]) for page in pages) == list(range(PAGES))


def test_a_crawls_own_store_and_emitter_serve_it_alone(rig, seed):
    rig.start("worker")
    own = ("--plugin", "plugins:SqliteStore", "--plugin", "plugins:PrintRecords")
    crawl_without_a_sink(rig, seed, "own", *own)
    crawl_without_a_sink(rig, seed, "plain")
    printed = rig.run("sink", "-o", "out", "--until-done").stdout
    assert len(printed.splitlines()) == PAGES
    assert titles(rig.folder / "own.sqlite") == list(range(PAGES))
    assert len(lines(rig.folder / "out/plain/pages.jsonl")) == PAGES
    assert not (rig.folder / "out/own").exists() and not (rig.folder / "plain.sqlite").exists()


@pytest.mark.parametrize("broken", ["import no_such_module", "raise SystemExit(2)"])
def test_the_sink_cannot_load_one_crawls_store(rig, seed, broken):
    rig.start("worker")
    crawl_without_a_sink(rig, seed, "bad", "--plugin", "stores:Impatient")
    crawl_without_a_sink(rig, seed, "good")
    (rig.folder / "stores.py").write_text(broken)
    sink = rig.sink()
    wait_until_written(rig, "good")
    wait_until(lambda: "crawl bad is not being written" in sink.log.read_text())
    (rig.folder / "stores.py").write_text(STORES)
    wait_until_written(rig, "bad")
    stop(sink)
    assert titles(rig.folder / "bad.sqlite") == list(range(PAGES))
    assert not (rig.folder / "out/bad").exists()


def test_crawl_ends_with_one_line_and_resumes(cli, seed):
    arguments = ("crawl", seed, "-o", "out", "--workers", 1, "--plugin", "stores:Faulty", *QUICK)
    (cli.folder / "stores.py").write_text(STORES.replace('"bad"', '"default"'))
    (cli.folder / "fault").write_text("write")
    said = cli.run(*arguments, status=1).stderr.splitlines()
    assert said[-1].startswith("crawler: Faulty raised SystemExit: write; nothing is lost")
    (cli.folder / "fault").unlink()
    cli.run(*arguments)
    assert titles(cli.folder / "default.sqlite") == list(range(PAGES))
