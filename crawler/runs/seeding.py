"""Creating a crawl and adding its seeds."""

import asyncio
import contextlib
import itertools
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from crawler.config import Config
from crawler.errors import UsageError
from crawler.fetch.guard import is_loopback
from crawler.frontier.admin import Admin, Drainer, StoredCrawl
from crawler.frontier.client import RedisFrontier
from crawler.frontier.connection import RedisClient
from crawler.frontier.given_seeds import keep_seeds
from crawler.model.leases import Seed
from crawler.plugins.collection import Plugins
from crawler.plugins.protocols import Frontier
from crawler.runs.requirements import check_options
from crawler.seeds.inheritance import inherit
from crawler.seeds.making import make_seed
from crawler.urls.documents import is_llms_txt
from crawler.urls.parts import site_of
from crawler.urls.seeds import read_seeds
from crawler.worker.outbox import Outbox

if TYPE_CHECKING:
    from crawler.output.read.previous import PreviousFolder
    from crawler.seeds.recrawl import EarlierCrawl

_CHUNK = 500  # about 5 ms of Redis's time, so other crawls are not held up
_SKIPPED_A_CALL = 1000
_BAD_LINES_SHOWN = 20
_MOST_SCOPE_KEYS = 20_000
log = logging.getLogger("crawler")
T = TypeVar("T")


def chunks(items: Iterable[T], size: int = _CHUNK) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk


def _open_previous(directory: Path) -> "PreviousFolder":
    from crawler.output.read.previous import PreviousFolder

    return PreviousFolder(directory)


async def _send_earlier_links(
    server: RedisClient, frontier: Frontier, name: str, earlier: "EarlierCrawl", stop: asyncio.Event | None
) -> tuple[int, int]:
    """How many links were offered, and how many were new. Those that a rule keeps out are only counted."""
    offered = added = 0
    for batch in earlier.links(await Admin(server).scope_keys(name, _MOST_SCOPE_KEYS)):
        if stop and stop.is_set():
            break
        offered += batch.size
        for seeds in chunks(batch.seeds):
            added += await frontier.add(name, seeds)
        for rule, url_hashes in batch.skipped.items():
            for some in chunks(url_hashes, _SKIPPED_A_CALL):
                await server.run("skip", crawl=name, rule=rule, url_hashes=some)
    return offered, added


@dataclass(frozen=True, slots=True)
class Seeded:
    offered: int
    added: int
    retried: int


class Seeding:
    """The seeds of one call. Making it checks what can be checked before anything is created.

    Seeds given as arguments may have private addresses unless `trust` is off, as it is for the API's.
    """

    def __init__(self, config: Config, *, trust: bool = True, plugins: Plugins | None = None) -> None:
        check_options(config)
        self.config, self._trust = config, trust
        self.plugins = plugins or Plugins()
        self._bad_lines = 0
        self._from_file: Iterator[str] = iter(())
        if config.seeds_file:
            urls = read_seeds(config.seeds_file, self._on_bad_line)
            if (first := next(urls, None)) is None:
                raise UsageError(f"{config.seeds_file} holds no URL or host name")
            self._from_file = itertools.chain([first], urls)
        self._previous = _open_previous(config.since) if config.since else None

    def inherit(self) -> None:
        """Before a recrawl is created: take the earlier options that this call does not name."""
        if self._previous and self._previous.state:
            self.config = inherit(self.config, self._previous.state)
            check_options(self.config)
            if self.config.plugins and not self.plugins.names:
                self.plugins = self.plugins.with_names(self.config.plugins)

    @property
    def _given_seeds(self) -> list[str]:
        """The seeds that were given as arguments, to this call or to the crawl that it recrawls."""
        earlier = self._previous.state.seeds if self._previous and self._previous.state else ()
        return list(dict.fromkeys([*self.config.seeds, *earlier]))

    def require_seeds(self) -> None:
        if not (self.config.seeds or self.config.seeds_file or self.config.since):
            raise UsageError("give at least one URL, `seeds_file` or `since`")

    def _on_bad_line(self, number: int, message: str) -> None:
        self._bad_lines += 1
        if self._bad_lines <= _BAD_LINES_SHOWN:
            log.warning("%s, line %d: %s", self.config.seeds_file, number, message)

    def _seeds(self, crawl: StoredCrawl) -> Iterator[Seed]:
        make = partial(
            make_seed,
            options=crawl.options,
            sends_credentials=crawl.has_credentials,
            remember=crawl.drainer == "owner",
        )
        for url in self._given_seeds:
            yield make(url, trusted=self._trust)
        for url in self._from_file:
            yield make(url, trusted=self._trust and is_loopback(site_of(url).host))

    async def configure(
        self,
        server: RedisClient,
        name: str,
        *,
        drainer: Drainer = "sink",
        account: str | None = None,
        withhold_secrets: bool = False,
    ) -> tuple[StoredCrawl, bool]:
        """Create the crawl, or apply the options that this call names. Says whether it was created."""
        admin, since = Admin(server), self.config.since
        if since and not await admin.find(name):
            self.inherit()
        lists_documents = self.config.documents is None and any(map(is_llms_txt, self.config.seeds))
        if lists_documents and not await admin.find(name):
            self.config = self.config.model_copy(update={"documents": True})
        crawl, created = await admin.configure(
            name,
            self.config,
            drainer=drainer,
            account=account,
            since=str(since.resolve()) if since else None,
            withhold_secrets=withhold_secrets,
            plugins=self.plugins.names or None,
            shares_robots=not (self.plugins.transport or self.plugins.caches),
            reserved=None if drainer == "sink" else bool(self.plugins.worker_objects),
        )
        if self._trust and drainer != "transient":
            await keep_seeds(server, name, self._given_seeds)
        return crawl, created

    async def first_unknown_seed(self, server: RedisClient, crawl: StoredCrawl) -> str | None:
        """The first of these seeds that the crawl was not started with. This uses up the seeds file."""
        if not await Admin(server).is_seeded(crawl.name):
            return None  # the first run was cut short, and these are the rest
        for chunk in chunks(self._seeds(crawl)):
            known = await Admin(server).are_seeds(crawl.name, [seed.link.url_hash for seed in chunk])
            for seed, found in zip(chunk, known, strict=True):
                if not found:
                    return seed.link.url
        return None

    async def add(self, server: RedisClient, crawl: StoredCrawl, stop: asyncio.Event | None = None) -> Seeded:
        """Add the seeds and let the crawl start. If `stop` cuts it short, the same call again goes on."""
        admin = Admin(server)
        seeds, earlier = self._seeds(crawl), None
        if crawl.since and not await admin.is_seeded(crawl.name):
            from crawler.seeds.recrawl import EarlierCrawl

            self._previous = previous = self._previous or _open_previous(Path(crawl.since))
            rules = self.plugins.link_rules(crawl.options)
            earlier = EarlierCrawl(previous, crawl.options, rules, trust=self._trust)
            seeds = itertools.chain(seeds, earlier.seeds())
        async with contextlib.aclosing(RedisFrontier(server)) as frontier:
            wrapped = self.plugins.wrap(Outbox(frontier))
            offered, added = await self._send(wrapped, crawl.name, seeds, stop)
            if earlier and not (stop and stop.is_set()):
                links, new_links = await _send_earlier_links(server, wrapped, crawl.name, earlier, stop)
                offered, added = offered + links, added + new_links
        if stop and stop.is_set():
            return Seeded(offered, added, 0)
        if self._bad_lines > _BAD_LINES_SHOWN:
            log.warning("%s has %d bad lines in all", self.config.seeds_file, self._bad_lines)
        if "max_pages_per_domain" in self.config.model_fields_set:
            await admin.readmit(crawl.name)
        retried = await admin.retry_failed(crawl.name) if self.config.retry_failed else 0
        await admin.control(crawl.name, "seeded")
        return Seeded(offered, added, retried)

    async def _send(
        self, frontier: Frontier, name: str, seeds: Iterator[Seed], stop: asyncio.Event | None
    ) -> tuple[int, int]:
        """How many were offered, and how many were new. Each chunk is made while Redis takes the last."""
        source = self.config.seeds_file
        may_block = bool(source and not source.is_file())  # a pipe, for longer than a reply may wait
        offered = 0
        sent: list[asyncio.Task[int]] = []
        try:
            for chunk in chunks(seeds):
                if sent:
                    await sent[-1]
                if stop and stop.is_set():
                    break
                offered += len(chunk)
                sent.append(asyncio.create_task(frontier.add(name, chunk)))
                await (sent[-1] if may_block else asyncio.sleep(0))
        finally:
            added = sum(await asyncio.gather(*sent))
        return offered, added
