"""What Redis keeps of how a crawl was set up: its options, and the settings that the scripts read."""

import math
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import orjson
import xxhash

from crawler import limits
from crawler.frontier.scripts.arguments import Argument
from crawler.frontier.scripts.generated import UNLIMITED
from crawler.model.options import Options

Drainer = Literal["sink", "owner", "transient"]
"""Who reads a crawl's results: the cluster's sink, the `crawl` run that owns it, or a caller that
deletes it afterwards. Transient crawls are not listed."""


@dataclass(frozen=True, slots=True)
class StoredCrawl:
    name: str
    id: str
    version: str
    identity: str
    """Crawls that look the same to a site have the same identity, and share its robots.txt."""
    options: Options
    withheld: tuple[str, ...]
    """Secret options that the crawl uses and that were kept out of Redis."""
    account: str | None
    drainer: str
    since: str | None
    has_credentials: bool
    plugins: tuple[str, ...] = ()
    """As module:name."""
    reserved: bool = False
    """Only a worker that names the crawl in its demand is given its leases."""
    trimmed: bool = False
    """It has ended for good: see lua/trim.lua."""

    @classmethod
    def read(cls, name: str, settings: Mapping[str, str], options: bytes) -> Self:
        """Raises ReleaseTooOld if a later release stored options that this one does not know."""
        return cls(
            name=name,
            id=settings["id"],
            version=settings["version"],
            identity=settings["identity"],
            options=Options.from_stored(options),
            withheld=tuple(settings["withheld"].split()),
            account=settings.get("account"),
            drainer=settings["drainer"],
            since=settings.get("since"),
            has_credentials=settings["secrets"] == "1",
            plugins=tuple(settings.get("plugins", "").split()),
            reserved=settings.get("reserved") == "1",
            trimmed=settings.get("trimmed") == "1",
        )

    def options_with(self, secrets: Mapping[str, Any]) -> Options:
        """The options, with the withheld ones put back."""
        return self.options.model_copy(update={name: secrets[name] for name in self.withheld})


def _milliseconds(seconds: float) -> int:
    return math.ceil(round(seconds * 1000, 3))


def settings_of(options: Options) -> dict[str, Argument]:
    """The options that the scripts enforce. They read each as `crawl.settings.NAME`. Times are in ms.

    A crawl that is already stored lacks a setting that is added here, so a script must allow for nil.
    """
    seen_as = [options.user_agents, options.headers, options.cookies, options.proxy, options.ignore_robots]
    has_own_pace = options.common_delay_seconds is not None
    return {
        "version": "v" + secrets.token_hex(6),  # the letter keeps Lua from reading it as a number
        "identity": "i" + xxhash.xxh3_64_hexdigest(orjson.dumps(seen_as)),
        "max_pages": options.max_pages or UNLIMITED,
        "max_domain_pages": options.max_pages_per_domain or UNLIMITED,
        "max_requests": options.max_concurrent_requests or UNLIMITED,
        "concurrency": options.max_concurrent_per_domain,
        "delay": _milliseconds(options.min_delay_seconds),
        "common_delay": _milliseconds(options.domain_delay_seconds) if has_own_pace else -1,
        "common_concurrency": options.common_concurrency or options.max_concurrent_per_domain,
        "address_limit": (options.min_delay_seconds > 0 and options.max_requests_per_address) or 0,
        "max_crawl_delay": round(options.max_crawl_delay_seconds * 1000),
        "jitter": options.jitter,
        "breadth_first": int(options.strategy == "bfs"),
        "plainest_first": int(
            options.strategy == "bfs" and (options.learns_shapes or not options.keep_duplicates)
        ),
        "learns_shapes": int(options.learns_shapes),
        "robots": int(options.sitemaps or not options.ignore_robots),
        "undrained_bytes": limits.UNDRAINED_BYTES,
    }


def first_settings(
    options: Options, drainer: Drainer, account: str | None, since: str | None
) -> dict[str, Argument]:
    """The settings that are fixed when a crawl is created."""
    settings: dict[str, Argument] = {
        "id": "c" + secrets.token_hex(12),
        "drainer": drainer,
        "recrawl": int(bool(since)),
        "secrets": int(bool(options.headers or options.cookies)),
    }
    if account:
        settings["account"] = account
    return settings
