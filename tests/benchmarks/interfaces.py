"""The same jobs on one site through the command line, the library and the API, for `paths`.

A job is a method that returns its `Usage`. What it needs first, such as a crawl to search, is not counted.
"""

import contextlib
import itertools
import json
import shutil
import sys
import threading
import time
from dataclasses import dataclass
from functools import cached_property

import psutil

from crawler.config import flag
from crawler.model.formats import FORMATS
from tests.api.servers import OPEN, serve, stop
from tests.benchmarks.measure import CRAWLER, ENV, cpu_seconds, metered, run, scratch
from tests.support.processes import Commands

QUESTION = "how much does it cost"
_LIBRARY = (sys.executable, "-m", "tests.benchmarks.library")
_AT_ONCE = 16
_FETCHING = {"min_delay_seconds": 0, "max_concurrent_per_domain": _AT_ONCE, "render": "http"}
"""The pages' scripts are other people's, so no browser runs them."""
_CRAWLING = _FETCHING | {"max_depth": 1, "exhaustive": True, "keep_duplicates": True}
_FOR_FORMAT = {"fields": {"fields": ["heading=h1", "photo=img@src"]}, "screenshot": {"render": "browser"}}
"""What some formats need beside their name. Screenshots are taken only of pages that load nothing else."""
_LEAST_STORED = 0.85
"""A few of the pages are bot checks, or say noindex."""


@dataclass
class Usage:
    cpu: float = 0
    wall: float = 0
    megabytes: float = 0
    """The most memory that any one process held."""


@contextlib.contextmanager
def _watching_memory(usage, processes):
    done = threading.Event()

    def watch():
        for tick in itertools.count():
            if done.wait(0.05):
                return
            if tick % 8 == 0:  # finding them is what costs
                known = processes()
            for process in known:
                with contextlib.suppress(psutil.Error):
                    usage.megabytes = max(usage.megabytes, process.memory_info().rss / 1e6)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def measured(*command, statuses=(0,)):
    """Run a command. Returns its usage and its output.

    If it needs the user's Redis, it starts one of its own, which ends when its folder goes, and is counted.
    """
    usage, servers = Usage(), set(psutil.Process().children())

    def started():
        ours = set(psutil.Process().children()) - servers
        with contextlib.suppress(psutil.Error):
            ours.update(*[each.children(recursive=True) for each in ours])
        return ours

    with metered() as cost, scratch() as folder, _watching_memory(usage, started):
        began = time.monotonic()
        output = run(*command, folder=folder, env={"CRAWLER_RUNTIME_DIR": str(folder)}, statuses=statuses)
        usage.wall = time.monotonic() - began
    usage.cpu = cost.cpu
    return usage, output


def _crawling(name):
    """The options of a crawl that stores one format."""
    return _CRAWLING | {"formats": [name]} | _FOR_FORMAT.get(name, {})


def _flags(options):
    return [
        flag(name) if value is True else f"{flag(name)}={value}"
        for name, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    ]


def _for_the_api(options):
    fields = {name[0] + name.title().replace("_", "")[1:]: value for name, value in options.items()}
    fields["renderMode"] = fields.pop("render")
    return fields | {"formats": [FORMATS[name].api_name for name in options["formats"]]}


class Interface:
    """`index` links to `urls`. `new_index` gives the URL of an empty table to sync to."""

    def __init__(self, index, urls, folder, new_index):
        self._index, self._urls, self._folder, self._new_index = index, urls, folder, new_index
        self._numbers = itertools.count()
        folder.mkdir(parents=True)

    def close(self):
        shutil.rmtree(self._folder)

    def _new_folder(self):
        return self._folder / f"out-{next(self._numbers)}"

    def _check_stored(self, count):
        if count < _LEAST_STORED * len(self._urls):
            sys.exit(f"{type(self).__name__} gave {count} pages of {len(self._urls)}")

    @property
    def _scraped(self):
        """A tenth of the pages, from the same place at either size."""
        return self._urls[: max(len(self._urls) // 10, 1)]

    def _crawl_into(self, out, name="html"):
        usage, _ = measured(*CRAWLER, "crawl", self._index, "-o", out, *_flags(_crawling(name)))
        self._check_stored(len((out / "link_graph.jsonl").read_bytes().splitlines()))
        return usage

    @cached_property
    def _stored(self):
        """The folder of a crawl with the default format."""
        self._crawl_into(out := self._new_folder())
        return out


class CommandLine(Interface):
    def crawl(self, name):
        usage = self._crawl_into(out := self._new_folder(), name)
        shutil.rmtree(out)
        return usage

    def scrape(self):
        return measured(*CRAWLER, "scrape", *self._scraped, *_flags(_FETCHING), statuses=(0, 1))[0]

    def map(self):
        return measured(*CRAWLER, "map", self._index, *_flags(_FETCHING), "--max-depth=1")[0]

    def refresh(self):
        return measured(*CRAWLER, "refresh", self._stored)[0]

    def search(self):
        return measured(*CRAWLER, "search", self._stored, QUESTION)[0]

    def sync(self):
        return measured(*CRAWLER, "sync", self._stored, "--to", self._table)[0]

    def export(self):
        return measured(*CRAWLER, "export", self._stored, "--markdown", self._new_folder())[0]

    def export_llms_txt(self):
        return measured(*CRAWLER, "export", self._stored, "--llms-txt", self._new_folder())[0]

    def stats(self):
        return measured(*CRAWLER, "stats", self._stored)[0]

    def broken_links(self):
        return measured(*CRAWLER, "stats", self._stored, "--broken", statuses=(0, 1))[0]

    def why(self):
        return measured(*CRAWLER, "why", self._index + "x", "-o", self._stored)[0]

    @cached_property
    def _table(self):
        return self._new_index()


class Library(Interface):
    def crawl(self, name):
        if name == "warc":
            options = _crawling(name) | {"output_dir": str(self._new_folder())}
            usage, count = self._call("engine", options, self._index)
        else:
            usage, count = self._call("crawl", _crawling(name), self._index)
        self._check_stored(count)
        return usage

    def scrape(self):
        return self._call("scrape", _FETCHING | {"formats": ["fit-markdown"]}, *self._scraped)[0]

    def map(self):
        return self._call("map_site", _FETCHING | {"max_depth": 1}, self._index)[0]

    def refresh(self):
        return self._call("refresh", {}, self._stored)[0]

    def search(self):
        return self._call("search", {}, self._stored, QUESTION)[0]

    def sync(self):
        return self._call("sync", {}, self._stored, self._table)[0]

    @cached_property
    def _table(self):
        return self._new_index()

    def _call(self, call, options, *arguments):
        usage, output = measured(*_LIBRARY, call, json.dumps(options), *arguments)
        return usage, int(output)


class HttpApi(Interface):
    """One server does all the jobs, so its start-up is in none of them, and its memory builds up."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._commands = Commands(self._folder)
        self._commands.env |= ENV
        self._api = serve(self._commands, *OPEN, "--max-concurrent-per-domain", _AT_ONCE)
        self._api.timeout = 600
        self._api.ok("POST", "/v2/scrape", url=self._index, renderMode="http")  # waits for the workers

    def close(self):
        with self._commands:
            stop(self._api)
        super().close()

    def crawl(self, name):
        """Includes reading every result."""
        if not FORMATS[name].api_name:
            return None
        with self._measuring() as usage:
            crawl_id = self._crawl(name)
            self._check_stored(len(self._api.results(crawl_id, content="true", limit=1000)))
        self._api.ok("DELETE", f"/crawl/{crawl_id}?remove=true")
        return usage

    def scrape(self):
        with self._measuring() as usage:
            for url in self._scraped:
                self._api.ok("POST", "/v2/scrape", url=url, renderMode="http")
        return usage

    def map(self):
        with self._measuring() as usage:
            self._api.ok("POST", "/v2/map", url=self._index, filterByPath=False, maxDepth=1)
        return usage

    def refresh(self):
        crawl_id = self._stored
        with self._measuring() as usage:
            self._api.ok("POST", f"/crawl/{crawl_id}/refresh")
            self._wait(crawl_id)
        return usage

    def search(self):
        """One request does only so much of the indexing, so it asks until the answer is whole."""
        path = f"/crawl/{self._stored}/search"
        with self._measuring() as usage:
            while "warning" in self._api.get(path, params={"q": QUESTION}).raise_for_status().json():
                time.sleep(0.05)
        return usage

    def export(self):
        return self._get("download", format="markdown")

    def stats(self):
        return self._get("")

    def why(self):
        return self._get("why", url=self._index + "x")

    @cached_property
    def _stored(self):
        return self._crawl()

    def _crawl(self, name="html"):
        crawl_id = self._api.start(self._index, **_for_the_api(_crawling(name)))
        self._wait(crawl_id)
        return crawl_id

    def _wait(self, crawl_id):
        """It asks seldom, since each answer costs the server something."""
        while (status := self._api.status(crawl_id))["status"] != "completed" or status.get("refreshing"):
            if status["status"] == "failed":
                sys.exit(f"a crawl through the API failed: {status}")
            time.sleep(0.2)

    def _get(self, route, **query):
        path = f"/crawl/{self._stored}/{route}".rstrip("/")
        with self._measuring() as usage:
            self._api.get(path, params=query).raise_for_status()
        return usage

    @contextlib.contextmanager
    def _measuring(self):
        server, usage = psutil.Process(self._api.process.pid), Usage()

        def processes():
            return [server, *server.children(recursive=True)]

        def cpu():
            return sum(cpu_seconds(each.pid) for each in processes())

        before, usage.megabytes = cpu(), max(each.memory_info().rss for each in processes()) / 1e6
        with _watching_memory(usage, processes):
            yield usage
        usage.cpu = cpu() - before


INTERFACES = {"CLI": CommandLine, "library": Library, "API": HttpApi}
