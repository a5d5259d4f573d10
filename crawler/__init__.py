"""Tiptoe: a polite, exactly-once, distributed web crawler."""

import importlib
from typing import TYPE_CHECKING, Any

from crawler.version import __version__

if TYPE_CHECKING:
    from crawler.config import Config
    from crawler.engine import Engine, crawl, map_site, scrape
    from crawler.errors import CrawlerError, Refusal, UsageError
    from crawler.frontier.status import CrawlStatus
    from crawler.model.leases import Pace
    from crawler.model.options import Options
    from crawler.model.records import CrawlIdentity, Page, Record
    from crawler.plugins.loading import FrontierWrapper
    from crawler.plugins.protocols import (
        Answer,
        Cache,
        ContentFilter,
        EventEmitter,
        Frontier,
        RateLimiter,
        Store,
        Strategy,
    )
    from crawler.runs.transient import NoPage

__all__ = [
    "Answer", "Cache", "Config", "ContentFilter", "CrawlIdentity", "CrawlStatus", "CrawlerError", "Engine",
    "EventEmitter", "Frontier", "FrontierWrapper", "NoPage", "Options", "Pace", "Page", "RateLimiter",
    "Record", "Refusal", "Store", "Strategy", "UsageError", "__version__", "crawl", "map_site", "scrape",
]  # fmt: skip

# Imported on first use, cheapest first, so that `crawler --help` and plug-ins start quickly.
_HOMES = (
    "errors", "model.leases", "plugins.protocols", "model.records", "config", "plugins.loading",
    "frontier.status", "runs.transient", "engine",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"crawler.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'crawler' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
