"""Tiptoe: a polite, exactly-once, distributed web crawler."""

import importlib
from typing import TYPE_CHECKING, Any

from crawler.version import __version__

if TYPE_CHECKING:
    from crawler.config import Config
    from crawler.engine import Engine, crawl, map_site, refresh, scrape
    from crawler.errors import CrawlerError, Refusal, UsageError
    from crawler.frontier.status import CrawlStatus
    from crawler.index.library import search, sync
    from crawler.index.ranking import SearchHit
    from crawler.index.syncing import SyncReport
    from crawler.index.target import ChunkRow, SyncTarget
    from crawler.model import reports
    from crawler.model.leases import Lease, Link, Pace, Seed
    from crawler.model.options import Options
    from crawler.model.records import CrawlIdentity, Page, Record
    from crawler.plugins.builtin import DepthFirst, FrontierWrapper
    from crawler.plugins.protocols import (
        Answer,
        Cache,
        ContentFilter,
        Enricher,
        EventEmitter,
        Frontier,
        LinkFilter,
        RateLimiter,
        Store,
        Strategy,
    )
    from crawler.runs.transient import Incomplete, NoPage

__all__ = [
    "Answer",
    "Cache",
    "ChunkRow",
    "Config",
    "ContentFilter",
    "CrawlIdentity",
    "CrawlStatus",
    "CrawlerError",
    "DepthFirst",
    "Engine",
    "Enricher",
    "EventEmitter",
    "Frontier",
    "FrontierWrapper",
    "Incomplete",
    "Lease",
    "Link",
    "LinkFilter",
    "NoPage",
    "Options",
    "Pace",
    "Page",
    "RateLimiter",
    "Record",
    "Refusal",
    "SearchHit",
    "Seed",
    "Store",
    "Strategy",
    "SyncReport",
    "SyncTarget",
    "UsageError",
    "__version__",
    "crawl",
    "map_site",
    "refresh",
    "reports",
    "scrape",
    "search",
    "sync",
]  # fmt: skip

# Where those names are. They are imported on first use, cheapest first, so that `crawler --help` is quick.
_MODULES = (
    "errors",
    "plugins.protocols",
    "model.leases",
    "model.records",
    "plugins.builtin",
    "config",
    "index.target",
    "index.library",
    "frontier.status",
    "runs.transient",
    "engine",
    "index.ranking",
    "index.syncing",
)


def __getattr__(name: str) -> Any:
    if name == "reports":
        return importlib.import_module("crawler.model.reports")
    if name in __all__:
        for module_name in _MODULES:
            module = importlib.import_module(f"crawler.{module_name}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'crawler' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
