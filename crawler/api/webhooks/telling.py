"""The loop that tells each webhook its crawl's events: in order, and each at least once."""

import asyncio
import contextlib
import logging
import time
import uuid
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from crawler.api.crawl import CrawlView
from crawler.api.firecrawl.documents import documents
from crawler.api.service import Service
from crawler.api.webhooks.schedule import CLAIM_SECONDS, Schedule
from crawler.api.webhooks.sending import NotDelivered, send
from crawler.api.webhooks.shapes import Event, Progress, Webhook
from crawler.errors import NoSuchCrawl
from crawler.fetch.network import NetworkTransport
from crawler.frontier.admin import Admin
from crawler.frontier.connection import OUTAGE
from crawler.tasks import task_group

RETRY_SECONDS = (1, 10, 60, 300, 900)
_POLL_SECONDS, _IDLE_SECONDS = 0.25, 1
_LONGEST_RUNNING_SECONDS = 10
_CRAWLS_AT_ONCE = 64
_PAGES_A_READ = 20
log = logging.getLogger("crawler")


@dataclass(frozen=True, slots=True)
class _Notice:
    event: Event
    progress: dict[str, Any]
    """What changes in Progress once it is told."""
    data: list[Any] = field(default_factory=list)
    error: str | None = None


async def tell_webhooks(service: Service) -> None:
    """Send the events of every webhook that is due. Runs until cancelled."""
    schedule = Schedule(service.server)
    busy: dict[str, asyncio.Task[None]] = {}
    async with NetworkTransport() as transport, task_group() as group:
        sender = _Sender(service, schedule, transport)
        while True:
            busy = {name: task for name, task in busy.items() if not task.done()}
            with contextlib.suppress(*OUTAGE):
                for name, due_at in await schedule.due(_CRAWLS_AT_ONCE - len(busy)):
                    if name not in busy and (until := await schedule.claim(name, due_at)):
                        busy[name] = group.create_task(sender.take_turn(name, until))
            await asyncio.sleep(_POLL_SECONDS if busy else _IDLE_SECONDS)


@dataclass(frozen=True, slots=True)
class _Sender:
    service: Service
    schedule: Schedule
    transport: NetworkTransport

    async def take_turn(self, name: str, claimed_until: int) -> None:
        """Send what one crawl has to tell. After an error the claim lapses, and the turn comes again."""
        try:
            wait_seconds = None
            with contextlib.suppress(NoSuchCrawl):
                wait_seconds = await self._tell(name)
            await self.schedule.release(name, claimed_until, wait_seconds)
        except asyncio.CancelledError:  # the server is stopping, and the next need not wait for the claim
            with contextlib.suppress(TimeoutError, *OUTAGE):
                async with asyncio.timeout(1):
                    await self.schedule.release(name, claimed_until, 0)
            raise
        except Exception as error:
            log.warning("the webhook of crawl %s must wait: %r", name, error)

    async def _tell(self, name: str) -> float | None:
        """Send the new events. Returns how long to wait before the next look, or None for no next look."""
        server, end_of_turn = self.service.server, time.monotonic() + CLAIM_SECONDS / 2
        webhook, progress = await self.schedule.load(name)
        if not webhook:
            return None
        crawl = await CrawlView.look(server, await Admin(server).get(name), self.service.directory)
        secret = await self.schedule.secret(crawl.stored.account)
        async with contextlib.aclosing(self._notices(crawl, webhook, progress)) as notices:
            async for notice in notices:
                problem = None
                try:
                    if webhook.wants(notice.event):
                        event = _event(crawl, webhook, notice)
                        await send(self.transport, self.service.policy.options, webhook, secret, event)
                except NotDelivered as failure:
                    if failure.retryable:
                        return await self._retry_later(name, progress, failure)
                    problem = f"the webhook missed events, since {failure}: read the results instead"
                progress = progress.model_copy(update=notice.progress | {"failures": 0})
                await self.schedule.save(name, progress, problem)
                if time.monotonic() > end_of_turn:
                    return 0
        return _wait_for_more(crawl)

    async def _retry_later(self, name: str, progress: Progress, failure: NotDelivered) -> float | None:
        if progress.failures < len(RETRY_SECONDS):
            await self.schedule.save(name, progress.model_copy(update={"failures": progress.failures + 1}))
            return RETRY_SECONDS[progress.failures]
        problem = f"the webhook was given up, since {failure}: resuming the crawl sends the rest"
        await self.schedule.save(name, progress.model_copy(update={"failures": 0}), problem)
        return None

    async def _notices(self, crawl: CrawlView, webhook: Webhook, told: Progress) -> AsyncGenerator[_Notice]:
        cursor = told.cursor
        if told.run_id != crawl.stored.id:
            cursor = None
            yield _Notice("started", {"run_id": crawl.stored.id, "cursor": None})
        has_more = webhook.wants("page")
        while has_more:
            rows, cursor, has_more = await crawl.read("pages", cursor, _PAGES_A_READ)
            for page_id, record in rows:
                yield _Notice(
                    "page", {"cursor": page_id}, await documents(self.service.server, crawl, [record])
                )
        ending = f"{crawl.stored.id} {crawl.status} {crawl.state.pages} {crawl.state.discarded}"
        if crawl.settled and ending != told.ending:
            error = "the crawl was cancelled" if crawl.status == "cancelled" else crawl.error
            yield _Notice("failed" if error else "completed", {"ending": ending}, error=error)


def _event(crawl: CrawlView, webhook: Webhook, notice: _Notice) -> dict[str, Any]:
    event = {
        "success": not notice.error,
        "type": f"{'batch_scrape' if crawl.is_batch else 'crawl'}.{notice.event}",
        "id": crawl.id,
        "webhookId": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{crawl.stored.id} {notice.progress}")),
        "data": notice.data,
        "metadata": webhook.metadata,
    }
    return event | {"error": notice.error} if notice.error else event


def _wait_for_more(crawl: CrawlView) -> float | None:
    """None if there can be no news until the crawl is told to go on, which wakes its webhook."""
    is_still = not (crawl.state.in_flight or crawl.state.unwritten)
    if crawl.settled or (is_still and crawl.status in ("paused", "out_of_credits")):
        return None
    age_seconds = time.time() - datetime.fromisoformat(crawl.state.created_at).timestamp()
    return min(age_seconds / 20, _LONGEST_RUNNING_SECONDS)  # so a short crawl is told promptly
