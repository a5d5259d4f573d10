"""Exactly once, against a model of Redis, with the store interrupted at every change it makes."""

import errno
import itertools
import os
import random
import re
from pathlib import Path

import pytest

from crawler.errors import Refusal
from crawler.output import disk
from crawler.output.read.reader import read
from crawler.output.write import writer
from crawler.output.write.folder import FolderStore, describe
from tests.output.folders import ARCHIVED, content, discard, every_layout, page, sitemap, snapshot, urls_in

PAGES = [page(n, archived=True) for n in range(16)]
PAGES.append(page("doc.pdf", archived=True, body=b"%PDF", file="files/ab/abcd.pdf"))
RECORDS = [*PAGES, discard("x"), discard("y"), sitemap("map.xml")]


class Killed(BaseException):
    """Stands for kill -9: no handler of the store's cleans up after it."""


class World:
    """A disk that fails on cue, a clock, a Redis that can go back, and someone who ships parts."""

    def __init__(self, monkeypatch):
        self.fuse, self.now = -1, 0
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)
        monkeypatch.setattr(writer, "monotonic", lambda: self.now)
        for owner, name in [(Path, "replace"), (Path, "rename"), (Path, "unlink"), (disk, "truncate")]:
            monkeypatch.setattr(owner, name, self._fused(getattr(owner, name)))
        monkeypatch.setattr(disk, "sync_directory", self._fused(disk.sync_directory))
        monkeypatch.setattr(disk, "append", self._fused(disk.append, self._tear))

    def _fused(self, function, partly=lambda *arguments, **named: None):
        def call(*arguments, **named):
            self.fuse -= 1
            if self.fuse == -1:
                partly(*arguments, **named)
                self.failures += 1
                raise self.rng.choice([Killed(), Killed(), OSError(errno.ENOSPC, "No space left")])
            return function(*arguments, **named)

        return call

    def _tear(self, path, pieces):
        data = b"".join(pieces)
        with path.open("ab") as file:
            file.write(data[: self.rng.choice([0, len(data), self.rng.randint(0, len(data))])])

    def start(self, root, layout, seed):
        self.out, self.away, self.rng = root / "out", root / "away", random.Random(seed)
        self.away.mkdir(parents=True)
        self.store = FolderStore(self.out, **layout)
        self.history = [(None, frozenset())]  # each checkpoint, with the records it covers
        self.finished, self.failures = {}, 0

    def run(self, fuse=-1, batches=99):
        """One life of a sink. True if the crawl ended."""
        self.fuse = fuse
        try:
            return self._drain(batches)
        except (Killed, OSError):
            return False
        finally:
            self.fuse = -1
            self.store.close(ended=False)
            self._look()

    def _drain(self, batches):
        checkpoint, done = self.history[-1]
        self.history.append((self.store.open(ARCHIVED, checkpoint), done))
        waiting = [n for n in range(len(RECORDS)) if n not in done]
        self.rng.shuffle(waiting)
        while waiting and batches:
            size, batches = self.rng.randint(1, 7), batches - 1
            batch, waiting = waiting[:size], waiting[size:]
            checkpoint = self.store.write([RECORDS[n] for n in batch])
            assert len(checkpoint) < 600
            if not batches and self.rng.random() < 0.5:
                return False  # Redis never hears of this batch
            done |= set(batch)
            self.history.append((checkpoint, done))
            self.now += 2
            self.store.acknowledge()
        self.store.close(ended=not waiting)
        return not waiting

    def _look(self):
        for path in self.out.glob("*-[0-9]*"):
            if ".open-" not in path.name:
                assert self.finished.setdefault(path.name, path.read_bytes()) == path.read_bytes()
        if describe(self.out):
            seen = [each["url"] for each in read(self.out)]
            assert len(seen) == len(set(seen))

    def ship(self):
        for name in self.finished:
            if (self.out / name).exists():
                (self.out / name).rename(self.away / name)

    def bring_back(self):
        for path in self.away.iterdir():
            path.rename(self.out / path.name)

    def go_back(self):
        del self.history[self.rng.randint(1, len(self.history)) :]

    def check(self):
        self.bring_back()
        self._look()
        pages = urls_in(self.out, "pages*")
        assert sorted(pages) == sorted(each.url for each in PAGES)
        assert urls_in(self.out, "link_graph*") == urls_in(self.out, "changes*") == pages
        assert [each["url"] for each in read(self.out)] == pages
        assert sorted(urls_in(self.out, "discarded*")) == ["https://example.com/x", "https://example.com/y"]
        assert urls_in(self.out, "sitemaps*") == ["https://example.com/map.xml"]
        archives = [content(path).decode() for path in sorted(self.out.glob("archive*"))]
        assert re.findall(r"WARC-Target-URI: (\S+)", "".join(archives)) == pages
        assert all(each.rfind("WARC-Type: warcinfo") == len("WARC/1.1\r\n") for each in archives)
        assert (self.out / "files/ab/abcd.pdf").read_bytes() == b"%PDF"
        assert describe(self.out).records == len(RECORDS)
        assert not list(self.out.glob("*.open-*"))


@pytest.fixture
def world(monkeypatch):
    return World(monkeypatch)


@every_layout
@pytest.mark.parametrize("rolled_back", [False, True])
def test_an_interruption_at_each_step(world, tmp_path, layout, rolled_back):
    for step in itertools.count():
        world.start(tmp_path / str(step), layout, seed=1)
        if rolled_back:  # so the steps include setting records aside and cutting
            world.run(batches=3)
            del world.history[3:]
        world.rng.seed(step % 3)
        world.run(fuse=step)
        assert world.run()
        world.check()
        if not world.failures:
            break
    assert step > 20


@every_layout
@pytest.mark.parametrize("seed", range(12))
def test_random_interruptions_rollbacks_and_shipping(world, tmp_path, layout, seed):
    world.start(tmp_path, layout, seed)
    rng = world.rng
    for _ in range(20):
        if rng.random() < 0.3:
            world.go_back()
        if rng.random() < 0.2:
            world.ship()
        before = snapshot(world.out)
        try:
            world.run(fuse=rng.randint(0, 60), batches=rng.randint(1, 4))
        except Refusal as refusal:
            assert "that part is gone" in str(refusal)
            assert any(world.away.iterdir()) and snapshot(world.out) == before
            world.bring_back()
    world.bring_back()
    assert world.run()
    world.check()
