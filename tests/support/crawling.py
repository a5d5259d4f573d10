"""Describe a site, crawl it in this process, and look at the files."""

from dataclasses import dataclass
from pathlib import Path

import crawler
from crawler.plugins.collection import KINDS
from crawler.urls.parts import site_of
from tests.support.processes import lines

QUICK = {"min_delay_seconds": 0, "backoff_base_seconds": 0.02, "backoff_max_seconds": 0.2, "render": "http"}


def path_and_query(url):
    return url.removeprefix(site_of(url).origin)


@dataclass
class Crawled:
    folder: Path
    status: crawler.CrawlStatus

    def __post_init__(self):
        self.page_lines = lines(self.folder / "pages.jsonl")
        self.discard_lines = lines(self.folder / "discarded.jsonl")
        self.graph_lines = lines(self.folder / "link_graph.jsonl")
        self.pages = {path_and_query(page["url"]): page for page in self.page_lines}
        self.discards = {path_and_query(discard["url"]): discard for discard in self.discard_lines}
        self.outcomes = {path: discard["outcome"] for path, discard in self.discards.items()}
        self.final_paths = sorted(path_and_query(page["final_url"]) for page in self.page_lines)

    def check_accounts(self):
        """What every crawl must satisfy."""
        status, urls = self.status, [page["url"] for page in self.page_lines]
        assert status.discovered == status.queued + status.in_flight + status.pages + status.discarded
        checked = {page["url"] for page in self.page_lines if "stale" not in page}
        assert len(urls) == len(set(urls)) == status.pages + status.marks.get("stale", 0)
        assert urls == [entry["url"] for entry in self.graph_lines]
        assert len({discard["url"] for discard in self.discard_lines} - checked) == status.discarded


async def crawl_into(folder, *seeds, **options):
    """With no delay, short backoffs and no browser, unless `options` say otherwise."""
    plugins = {name: options.pop(name) for name in KINDS if not isinstance(options.get(name, ""), str | Path)}
    config = QUICK | {"seeds": seeds, "output_dir": folder} | options
    crawled = Crawled(Path(folder), await crawler.Engine(config, **plugins).run())
    crawled.check_accounts()
    return crawled
