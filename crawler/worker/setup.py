"""What a worker is told when it starts. Everything else comes with each crawl."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from crawler.limits import CACHE_BYTES
from crawler.plugins.collection import Plugins


@dataclass(frozen=True, slots=True)
class CallersOwn:
    """What one call gives a worker that it shares with others, for its own crawl alone."""

    plugins: Plugins
    secrets: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkerSetup:
    concurrency: int
    cache_dir: Path | None
    cache_max_bytes: int = CACHE_BYTES
    plugins: Plugins
    """They serve for each kind of plug-in that a crawl does not name itself."""
    only_crawls: Collection[str] | None = None
    """For a caller's own worker, the names of the caller's crawls. None serves every crawl."""
    secrets: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Secret options that are handed to the worker rather than stored in Redis."""
    by_crawl: Mapping[str, CallersOwn] = field(default_factory=dict)
    """In place of `plugins` and `secrets`, for the crawls that it names."""
    run_key: str = field(default="", repr=False)
    """Seals the cookies that go into a private Redis, whose log lies in the output folder."""
    worker_id: str = ""
    """Empty for a new one."""
    owns_process: bool = False
    """Nothing else runs in this process, so it may be ended if it gets stuck."""
    does_housekeeping: bool = True

    def given_for(self, crawl: str) -> CallersOwn:
        return self.by_crawl.get(crawl) or CallersOwn(self.plugins, self.secrets)

    def for_child(self) -> dict[str, Any]:
        """As JSON values, for a worker process. Plug-ins go by name."""
        return {
            "concurrency": self.concurrency,
            "cache_dir": self.cache_dir and str(self.cache_dir),
            "cache_max_bytes": self.cache_max_bytes,
            "plugins": self.plugins.names,
            "only_crawls": self.only_crawls,
            "secrets": self.secrets,
            "run_key": self.run_key,
            "does_housekeeping": self.does_housekeeping,
        }

    @classmethod
    def in_child(cls, values: Mapping[str, Any]) -> Self:
        """From what `for_child` gave, and the `worker_id` that the parent chose."""
        return cls(
            concurrency=values["concurrency"],
            cache_dir=values["cache_dir"] and Path(values["cache_dir"]),
            cache_max_bytes=values["cache_max_bytes"],
            plugins=Plugins.load(values["plugins"]),
            only_crawls=values["only_crawls"],
            secrets=values["secrets"],
            run_key=values["run_key"],
            worker_id=values["worker_id"],
            owns_process=True,
            does_housekeeping=values["does_housekeeping"],
        )
