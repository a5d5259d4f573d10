"""The one set of handlers behind every HTTP dialect and MCP. All state is in Redis and the sink's folder."""

import asyncio
import contextlib
import time
import uuid
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import orjson

from crawler.api.crawl import NOTE, CrawlView
from crawler.api.errors import ApiError
from crawler.api.policy import Order, Policy, caller_options
from crawler.api.removal import remove_crawl
from crawler.api.sent_urls import keep_sent_urls
from crawler.api.webhooks.schedule import Schedule
from crawler.api.webhooks.shapes import Webhook
from crawler.browser.rendering import STILL_GROWING
from crawler.config import Config
from crawler.errors import NoSuchCrawl, ReleaseTooOld
from crawler.fetch.guard import PrivateAddress, refuse_private_name
from crawler.frontier import keys, listing
from crawler.frontier.accounts import Account
from crawler.frontier.admin import Admin, StoredCrawl
from crawler.frontier.cluster import cluster_status, processes
from crawler.frontier.connection import RedisClient
from crawler.frontier.roster import roster
from crawler.frontier.status import CrawlStatus
from crawler.model.records import Page
from crawler.runs.map import MappedUrl, map_urls
from crawler.runs.refresh import start_refresh
from crawler.runs.scrape import TooSlow, scrape_page
from crawler.runs.seeding import Seeding
from crawler.runs.transient import Caller, OutOfCredits
from crawler.urls.parts import site_of
from crawler.wording import for_api

_MAP_SECONDS = 30
_MOST_ACTIVE = 1000
_replacing: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()
"""By a crawl's name. It is held while a refresh takes the crawl's place, when Redis briefly has neither."""


@dataclass(frozen=True, slots=True)
class Service:
    """The cluster as one caller may use it."""

    server: RedisClient
    directory: Path
    policy: Policy
    account: Account | None = None

    @property
    def _account_id(self) -> str | None:
        return self.account.id if self.account else None

    def _check_credits(self) -> None:
        if self.account and self.account.credits is not None and self.account.credits <= 0:
            raise OutOfCredits

    async def _config(self, order: Order) -> Config:
        self._check_credits()
        await self._choose_browser(order)
        config = self.policy.config(order, has_key=bool(self.account))
        if (option := config.needs_browser_for()) and not await self._has_browser():
            raise ApiError(400, "no_browser", for_api(f"no worker has a browser, which {option} needs"))
        return config

    async def _has_browser(self) -> bool:
        """Whether a worker can render. With no worker running, one that starts later may."""
        workers = [each for each in await processes(self.server) if each.role == "worker"]
        return not workers or any("render" in worker.queues for worker in workers)

    async def _choose_browser(self, order: Order) -> None:
        """Render with the browser if the order names it, or implies it by a wait."""
        named = order.options.get("render")
        is_implied = not named and order.options.get("render_wait_seconds")
        if not (named == "browser" or is_implied):
            return
        if await self._has_browser():
            order.options["render"] = "browser"
        elif named:
            raise ApiError(400, "no_browser", "no worker has a browser: leave renderMode out")
        else:
            order.warnings.append("waitFor was ignored, since no worker has a browser")

    def _wait(self, order: Order, default: float) -> float:
        return min(order.wait_seconds or default, self.policy.max_wait_seconds)

    async def _why_slow(self, status: CrawlStatus | None = None) -> str:
        if not any(process.role == "worker" for process in await processes(self.server)):
            return "no worker is running, so ask the server's operator to start one"
        if status is None:
            return "the site is slow, or its delay between requests is long"
        if status.in_flight or not status.limited_by:
            return "the site had not answered, so try again later"
        if any(domain.waits_for in ("delay", "worker") for domain in status.domains):
            return "other requests were ahead of it, so try again later, or send a batch"
        return for_api(f"it was waiting for {status.limited_by}, so try again later")

    async def scrape(self, order: Order) -> Page:
        config, seconds = await self._config(order), self._wait(order, self.policy.max_wait_seconds)
        caller = Caller(self.server, trusted=False, account=self._account_id)
        try:
            page = await scrape_page(caller, config, order.urls[0], time.monotonic() + seconds)
        except TooSlow as slow:
            message = f"there was no page after {seconds:g} s: {await self._why_slow(slow.status)}"
            raise ApiError(408, "timeout", message) from None
        if page.nothing_included:
            order.warnings.append(for_api("`include_tags` matches nothing on the page, so its text is empty"))
        if page.still_growing:
            order.warnings.append(for_api(f"the page {STILL_GROWING}"))
        if page.data.get("needs_browser"):
            order.warnings.append("the page needs a browser to show its content, and no worker has one")
        return page

    async def map(self, order: Order, search: str | None, limit: int) -> list[MappedUrl]:
        """List a site's URLs. It stores no page and so costs nothing, but the key must have credits left."""
        config, seconds = await self._config(order), self._wait(order, _MAP_SECONDS)
        # An account of its own name has no credits to spend, and takes its own turns at a domain.
        unbilled = f"{self._account_id}.maps" if self._account_id else None
        urls = map_urls(
            Caller(self.server, trusted=False, account=unbilled),
            config,
            order.urls[0],
            search=search,
            limit=limit,
            seconds=seconds,
            on_cut=lambda why: order.warnings.append(for_api(why)),
        )
        found = [each async for each in urls]
        if not found and order.warnings:
            order.warnings.append(await self._why_slow())
        return found

    async def start(self, order: Order) -> str:
        """Start a crawl or a batch, and return its id."""
        config, name = await self._config(order), str(uuid.uuid4())
        self._check_webhook(order.webhook)
        seeding = Seeding(config, trust=False)
        crawl, _ = await seeding.configure(self.server, name, account=self._account_id)
        note: dict[str, Any] = {"url": config.seeds[0], "shown": order.shown, "warning": order.warning}
        if order.is_batch:
            note["batch"] = True
            await keep_sent_urls(self.server, crawl, order.urls)
        await self._keep_note(name, note)
        if order.webhook:
            await Schedule(self.server).add(name, order.webhook)
        await seeding.add(self.server, crawl)
        return name

    def _check_webhook(self, webhook: Webhook | None) -> None:
        """Refuse what is plainly private. A name's address is judged at each connection."""
        try:
            if webhook and not self.policy.options.allow_private_addresses:
                refuse_private_name(site_of(webhook.url).host)
        except PrivateAddress:
            raise ApiError(403, "private_address", "webhook: give a URL that has a public address") from None

    async def webhook_secret(self) -> str:
        return await Schedule(self.server).secret(self._account_id)

    async def _keep_note(self, name: str, note: dict[str, Any]) -> None:
        await self.server.redis.hset(keys.of(name, "remarks"), NOTE, orjson.dumps(note))

    async def _own(self, name: str) -> StoredCrawl:
        """The caller's crawl of this name. Another key's looks exactly like none."""
        try:
            keys.check_name(name)
        except ValueError:
            raise NoSuchCrawl from None
        stored = await Admin(self.server).find(name)
        if not stored or stored.account != self._account_id or stored.drainer != "sink":
            raise NoSuchCrawl
        return stored

    async def crawl(self, name: str, *, detailed: bool = False) -> CrawlView:
        cluster = await cluster_status(self.server) if detailed else None
        with contextlib.suppress(NoSuchCrawl):
            return await CrawlView.look(self.server, await self._own(name), self.directory, cluster)
        async with _replacing.get(name) or contextlib.nullcontext():
            return await CrawlView.look(self.server, await self._own(name), self.directory, cluster)

    async def crawls(self, start: int, limit: int) -> tuple[list[CrawlView], bool]:
        """The caller's crawls, newest first, and whether more follow."""
        names = await listing.newest_crawls(self.server, self._account_id, start, limit + 1)
        return await self._views(names[:limit]), len(names) > limit

    async def active_crawls(self) -> list[CrawlView]:
        """The newest of the caller's crawls that have not ended."""
        names = [each.name async for each in roster(self.server, self._account_id) if not each.has_ended]
        return await self._views(names[::-1][:_MOST_ACTIVE])

    async def _views(self, names: list[str]) -> list[CrawlView]:
        found = []
        for name in names:
            with contextlib.suppress(NoSuchCrawl, ReleaseTooOld):  # one must not hide the others
                found.append(await self.crawl(name))
        return found

    async def control(self, name: str, action: Literal["pause", "cancel"]) -> CrawlView:
        stored = await self._own(name)
        await Admin(self.server).control(name, action)
        return await CrawlView.look(self.server, stored, self.directory)

    async def resume(self, name: str, changes: Order, *, retry_failed: bool) -> CrawlView:
        admin = Admin(self.server)
        crawl = await CrawlView.look(self.server, await self._own(name), self.directory)
        if crawl.stored.since and crawl.settled:  # its sink would refuse whatever it fetched
            raise ApiError(409, "refresh_ended", "a refresh that has ended cannot go on: refresh it again")
        if changes.options:
            await admin.configure(name, self.policy.changes(changes))
        if "max_pages_per_domain" in changes.options:
            await admin.readmit(name)
        if retry_failed:
            await admin.retry_failed(name)
        await Schedule(self.server).forget_problem(name)
        await admin.control(name, "resume")
        return await self.crawl(name)

    async def refresh(self, name: str, changes: Order) -> CrawlView:
        """Crawl it again in place, within the server's present bounds. One that is under way goes on."""
        async with _replacing.setdefault(name, asyncio.Lock()):
            crawl = await CrawlView.look(self.server, await self._own(name), self.directory)
            if not crawl.refreshing:
                await self._start_refresh(crawl, changes)
        return await self.crawl(name)

    async def _start_refresh(self, crawl: CrawlView, changes: Order) -> None:
        if not crawl.settled:
            raise ApiError(409, "not_ended", "the crawl has not ended: wait for it, or cancel it first")
        self._check_credits()
        options = caller_options(crawl.stored.options) | changes.options
        order = Order([], options, warnings=changes.warnings)
        config = self.policy.config(order, has_key=bool(self.account))
        webhook, _ = await Schedule(self.server).load(crawl.id)
        await start_refresh(self.server, crawl.id, crawl.written_folder(), config)
        await self._keep_note(crawl.id, crawl.note)
        if webhook:
            await Schedule(self.server).add(crawl.id, webhook)

    async def remove(self, name: str) -> None:
        await remove_crawl(self.server, await self._own(name), self.directory)
