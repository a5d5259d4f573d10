"""Starts, recycles and stops Chromium, and keeps its tabs warm. One render is in tab.py."""

import asyncio
import os
from contextlib import AsyncExitStack, suppress
from time import monotonic
from typing import NamedTuple

import httpx

from crawler.browser.assets import AssetCache, AssetExchange
from crawler.browser.devtools import DevTools
from crawler.browser.local import local_chromium
from crawler.browser.programs import find_program, how_to_install
from crawler.browser.rendering import GRACE_SECONDS, START_SECONDS, PageFault, Rendered, RenderJob
from crawler.browser.subrequests import DomainSlots, Subrequests
from crawler.browser.tab import Tab
from crawler.errors import CrawlerError, printable
from crawler.urls.parts import site_of

PAGES_PER_BROWSER = 1000
PAGES_PER_TAB = 100
MOST_IDLE_TABS = 8
IDLE_SECONDS = 60.0
"""A browser that has had no page for this long is stopped."""


class _IdleTab(NamedTuple):
    crawl_id: str
    origin: str
    tab: Tab


class _Chromium:
    """One run of Chromium, or one connection to a remote one."""

    def __init__(self) -> None:
        self.pages = 0
        self.users = 0
        self._broken = False
        self._idle_tabs: list[_IdleTab] = []  # the longest unused first
        self._running = AsyncExitStack()
        self._started = asyncio.create_task(asyncio.wait_for(self._start(), START_SECONDS))

    async def _start(self) -> DevTools:
        if address := os.environ.get("CRAWLER_CDP_URL"):
            from crawler.browser.remote import remote_chromium

            return await self._running.enter_async_context(remote_chromium(address))
        if program := find_program():
            return await self._running.enter_async_context(local_chromium(program))
        raise CrawlerError(f"no browser was found: {how_to_install()}")

    def is_spent(self) -> bool:
        if self._broken or self.pages >= PAGES_PER_BROWSER:
            return True
        if not self._started.done():
            return False
        return self._started.exception() is not None or not self._started.result().is_open()

    async def render(self, job: RenderJob, subrequests: Subrequests) -> Rendered:
        origin = site_of(job.url).origin
        tab = self._take_idle_tab(job.crawl_id, origin) or await self._open_tab()
        spare: Tab | None = tab
        try:
            async with asyncio.timeout(job.longest_seconds):
                rendered = await tab.render(job, subrequests)
            if tab.pages < PAGES_PER_TAB:
                with suppress(CrawlerError, TimeoutError):
                    await asyncio.wait_for(tab.wipe(origin), GRACE_SECONDS)
                    self._idle_tabs.append(_IdleTab(job.crawl_id, origin, tab))
                    spare = self._idle_tabs.pop(0).tab if len(self._idle_tabs) > MOST_IDLE_TABS else None
            return rendered
        finally:
            if spare:
                await self._close_tab(spare)

    def _take_idle_tab(self, crawl_id: str, origin: str) -> Tab | None:
        for idle in reversed(self._idle_tabs):
            if (idle.crawl_id, idle.origin) == (crawl_id, origin) and idle.tab.is_alive():
                self._idle_tabs.remove(idle)
                return idle.tab
        return None

    async def _open_tab(self) -> Tab:
        devtools = await asyncio.shield(self._started)
        try:
            return await asyncio.wait_for(Tab.open(devtools), START_SECONDS)
        except BaseException:
            self._broken = True  # it may hold half a tab
            raise

    async def _close_tab(self, tab: Tab) -> None:
        try:
            await asyncio.wait_for(tab.aclose(), GRACE_SECONDS)
        except (CrawlerError, TimeoutError):
            self._broken = True

    async def stop(self) -> None:
        self._started.cancel()
        await asyncio.gather(self._started, return_exceptions=True)
        await self._running.aclose()


class Browser:
    """Renders pages, any number at once."""

    def __init__(self, slots: DomainSlots, exchange: AssetExchange) -> None:
        self._slots, self._assets = slots, AssetCache(exchange)
        self._runs: list[_Chromium] = []  # the last takes new pages; the others are finishing theirs
        self._used_at = 0.0

    async def render(self, job: RenderJob, transport: httpx.AsyncBaseTransport) -> Rendered:
        """The page after its scripts have run. A failure is returned, never raised.

        The page's own requests go through `transport`, which is left open.
        """
        if not self._runs or self._runs[-1].is_spent():
            self._runs.append(_Chromium())
        chromium = self._runs[-1]
        chromium.pages += 1
        chromium.users += 1
        try:
            return await chromium.render(job, Subrequests(job, transport, self._slots, self._assets))
        except TimeoutError:
            return Rendered(error="the browser did not finish the page in time (see `timeout_seconds`)")
        except PageFault as fault:
            return Rendered(error=str(fault), error_is_final=True)
        except Exception as error:
            return Rendered(error=printable(str(error) or type(error).__name__)[:400])
        finally:
            chromium.users -= 1
            self._used_at = monotonic()
            await self._stop([run for run in self._runs if not run.users and run.is_spent()])

    async def stop_when_idle(self) -> None:
        """Until cancelled, give back the memory of a Chromium that is not being used."""
        while True:
            await asyncio.sleep(IDLE_SECONDS / 4)
            if monotonic() > self._used_at + IDLE_SECONDS:
                await self._stop([run for run in self._runs if not run.users])

    async def aclose(self) -> None:
        await self._stop(self._runs)

    async def _stop(self, runs: list[_Chromium]) -> None:
        self._runs = [run for run in self._runs if run not in runs]
        await asyncio.shield(asyncio.gather(*(run.stop() for run in runs)))
