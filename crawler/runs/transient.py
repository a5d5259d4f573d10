"""The small crawls behind `scrape` and `map`, whose records go straight to the caller and are deleted."""

import contextlib
import math
import secrets
import time
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from crawler.config import Config
from crawler.errors import CrawlerError
from crawler.frontier.admin import Admin
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.frontier.results import ResultStream
from crawler.frontier.status import CrawlStatus, crawl_status
from crawler.model.records import Record
from crawler.plugins.collection import Plugins
from crawler.runs.seeding import Seeding
from crawler.runs.wiring import open_backend, worker_setup
from crawler.tasks import stopped_afterwards


class OutOfCredits(CrawlerError):
    """The API key that pays for the crawl has no credits left."""


class NoPage(CrawlerError):
    """The URL gave no page. `discard` is its line as discarded.jsonl would have it."""

    def __init__(self, discard: dict[str, Any]) -> None:
        super().__init__(f"{discard['url']} gave no page: {discard['reason']} ({discard['outcome']})")
        self.discard = discard


def transient_name() -> str:
    """A name for a crawl that has no folder and is deleted when its caller is done."""
    return "once-" + secrets.token_hex(8)


def with_changes(config: Config, **changes: Any) -> Config:
    return Config.parse(config.model_dump(exclude_unset=True) | changes)


def raise_if_failed(status: CrawlStatus) -> None:
    if status.status == "failed":
        raise CrawlerError(f"the crawl failed: {status.error}")


@dataclass(frozen=True, slots=True)
class Caller:
    """Someone who waits for the records of transient crawls."""

    server: RedisClient
    plugins: Plugins = field(default_factory=Plugins)
    trusted: bool = True
    """The URLs that it names may have private addresses. The API's callers are not trusted."""
    account: str | None = None
    """The id of the API key that pays."""
    crawls: set[str] = field(default_factory=set)
    """The names of its crawls that are under way."""

    async def records(self, config: Config, *, until: float = math.inf) -> AsyncGenerator[Record]:
        """Crawl, up to that monotonic time. Closing the generator cancels the crawl."""
        name, seeding = transient_name(), Seeding(config, trust=self.trusted, plugins=self.plugins)
        connection = await self.server.channel()
        self.crawls.add(name)
        try:
            crawl, _ = await seeding.configure(self.server, name, drainer="transient", account=self.account)
            await seeding.add(self.server, crawl)
            results = await ResultStream.attach(connection, name)
            while time.monotonic() < until and not await results.drained():
                entries = await results.read(100, 0.1)
                for _, packed in entries:
                    yield Record.unpack(packed)
                if entries:
                    await results.commit(b"", entries[-1][0], sum(len(packed) for _, packed in entries))
            status = await crawl_status(self.server, name, domains=0)
            raise_if_failed(status)
            if status.status == "out_of_credits":
                raise OutOfCredits("this key has no credits left: top it up with `crawler keys add-credits`")
        finally:
            self.crawls.discard(name)
            await connection.aclose()
            with contextlib.suppress(CrawlerError, *OUTAGE):  # housekeeping deletes what this cannot
                await Admin(self.server).delete(name, force=True)


@contextlib.asynccontextmanager
async def caller_with_worker(config: Config, plugins: Plugins) -> AsyncIterator[Caller]:
    """A caller on the Redis that `config` names, or a throwaway one, with a worker for its crawls alone."""
    plugins.check_against(config)
    async with open_backend(config.redis) as backend:
        caller = Caller(backend.server, plugins)
        setup = worker_setup(config, plugins, only_crawls=caller.crawls)
        async with stopped_afterwards(partial(backend.run_workers, setup)):
            yield caller
