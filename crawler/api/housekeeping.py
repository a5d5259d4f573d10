"""What a server does with the crawls that were started through it, once they have ended."""

import asyncio
import contextlib
import logging
import time

from crawler.api.crawl import NOTE
from crawler.api.removal import remove_crawl
from crawler.api.service import Service
from crawler.errors import CrawlerError, NoSuchCrawl
from crawler.frontier import keys, listing
from crawler.frontier.admin import Admin
from crawler.frontier.connection import OUTAGE
from crawler.frontier.roster import Listed, roster

TRIM_AFTER_SECONDS = 600
_ROUND_SECONDS = 60
log = logging.getLogger("crawler")


async def tidy_ended_crawls(service: Service, keep_seconds: float | None) -> None:
    """Free ended crawls' frontiers, and remove the crawls after `keep_seconds`. Runs until cancelled."""
    trimmed: set[Listed] = set()
    while True:
        with contextlib.suppress(*OUTAGE):
            ended = {crawl async for crawl in roster(service.server, None) if crawl.has_ended}
            trimmed &= ended
            for crawl in ended:
                age_seconds = time.time() - crawl.ended_at
                if keep_seconds and age_seconds >= keep_seconds:
                    await _tidy(service, crawl, remove=True)
                elif age_seconds >= TRIM_AFTER_SECONDS and crawl not in trimmed:
                    await _tidy(service, crawl, remove=False)
                    trimmed.add(crawl)
        await asyncio.sleep(min(keep_seconds or _ROUND_SECONDS, _ROUND_SECONDS))


async def _tidy(service: Service, crawl: Listed, *, remove: bool) -> None:
    """Trim or remove a crawl that the API started. Any other is its operator's to look after."""
    server, name = service.server, crawl.name
    try:
        if not await server.redis.hexists(keys.of(name, "remarks"), NOTE):
            return
        if not remove:
            await server.run("trim", crawl=name)
            return
        is_still_ended = await server.redis.hget(keys.of(name, "stats"), "stop_reason")
        if is_still_ended and await listing.is_drained(server, name):
            await remove_crawl(server, await Admin(server).get(name), service.directory)
    except NoSuchCrawl:
        pass
    except (CrawlerError, OSError) as error:
        log.warning("crawl %s could not be tidied away: %s", name, error)
