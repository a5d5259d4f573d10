"""Nightly recrawls of a changing site by the real command, with something going wrong on most nights."""

import os
import random
import signal
import threading
import time
from collections import Counter

from crawler.output.read.view import View
from tests.recrawl.changing import ChangingSite, check_equal, check_recrawl, pages_of, stream

TEN_NIGHTS = (
    "kills", "outage", "errors", "limit", "kills",
    "down", "raised limit", "outage and kills", "errors", "calm",
)  # fmt: skip
_QUICK = (
    *("--min-delay-seconds", 0, "--backoff-base-seconds", 0.01, "--backoff-max-seconds", 0.05),
    *("--max-retries", 1, "--render", "http"),
)
_NO_LIMIT = 10**6
_MOST_KILLS = 3


class Nights:
    """With `in_place` each night is a `refresh`. Otherwise it is a `crawl --since` into a new folder."""

    def __init__(self, cli, site, *, seed, articles, in_place, layout=()):
        self._cli, self._site, self._in_place, self._layout = cli, site, in_place, layout
        self._rng = random.Random(seed)
        self._changing = ChangingSite(site, self._rng, articles)
        self._articles = articles
        self._folder = cli.folder / "night-0"
        self.counts = Counter()

    def run(self, troubles):
        """The last night must be one on which every page can be checked."""
        self._cli.run("crawl", self._site.url(), "-o", self._folder, "--workers", 1, *_QUICK, *self._layout)
        pages = pages_of(self._folder)
        for number, trouble in enumerate(troubles, 1):
            started = time.monotonic()
            self._changing.change(max(self._articles // 40, 2))
            with _Reader(self._folder) as reader:
                self._night(number, trouble, pages)
            before, pages = pages, check_recrawl(pages, self._folder, self._changing)
            assert reader.seen <= {frozenset(before), frozenset(pages)}, (
                "a reader saw a folder that was not whole"
            )
            self.counts.update(line["change"] for line in stream(self._folder, "changes"))
            self.counts.update("stale" for page in pages.values() if "stale" in page)
            self._changing.mend()
            print(f"  night {number}, {trouble}: {time.monotonic() - started:.0f} s")
        self._cli.run("crawl", self._site.url(), "-o", "fresh", "--workers", 1, *_QUICK)
        check_equal(pages, self._cli.folder / "fresh")
        self.counts["pages at the end"] = len(pages)

    def _night(self, number, trouble, before):
        if self._in_place:
            command = ["refresh", self._folder, "--workers", 1]
        else:
            earlier, self._folder = self._folder, self._cli.folder / f"night-{number}"
            command = ["crawl", "--since", earlier, "-o", self._folder, "--workers", 1, *self._layout]
        limit = self._articles // 2 if "limit" in trouble else _NO_LIMIT
        if trouble == "errors":
            self._changing.break_some(max(self._articles // 20, 2))
        if "kills" in trouble and self._kill_some([*command, "--max-pages", limit]):
            return
        if "outage" in trouble or trouble == "down":
            self._changing.answers_left = 0 if trouble == "down" else self._articles // 10
        is_out = self._changing.answers_left < float("inf")
        self._cli.run(*command, "--max-pages", limit, status=3 if is_out else 0)
        if trouble == "raised limit" and not self._in_place:
            check_recrawl(before, self._folder, self._changing)
            self._cli.run(*command, "--max-pages", _NO_LIMIT)

    def _kill_some(self, command):
        """Start the command and kill it, a few times. Returns whether a refresh got to its end even so."""
        generation = View(self._folder).state.generation if self._in_place else None
        for _ in range(_MOST_KILLS):
            enough = len(self._site.hits) + self._rng.randrange(1, self._articles // 3)
            process = self._cli.start(*command)
            while process.poll() is None and len(self._site.hits) < enough:
                time.sleep(0.002)
            time.sleep(self._rng.uniform(0, 0.02))
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                self.counts["kills"] += 1
            assert process.wait() in (0, -signal.SIGKILL), process.log.read_text()
            if self._in_place and View(self._folder).state.generation > generation:
                if process.returncode and list(self._folder.glob(".crawler-refresh*")):
                    self._cli.run(*command)  # it only finishes the switch
                return True
        return False


class _Reader(threading.Thread):
    """Reads a folder again and again, and notes each set of URLs that it finds."""

    def __init__(self, folder):
        super().__init__(daemon=True)
        self._folder, self._done = folder, threading.Event()
        self.seen = set()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self.join()

    def run(self):
        while not self._done.wait(0.05):
            try:
                self.seen.add(frozenset(line.parse()["url"] for line in View(self._folder).lines("pages")))
                if (self._folder / "pages.jsonl").exists():
                    self.seen.add(frozenset(pages_of(self._folder)))
            except Exception as error:
                self.seen.add(repr(error))
