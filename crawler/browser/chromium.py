"""Finds, starts, recycles and stops Chromium. One render is in tab.py, its traffic in subrequests.py."""

from __future__ import annotations

import asyncio
import importlib.util
import os
import shutil
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from crawler.browser.rendering import Rendered, RenderJob
from crawler.errors import CrawlerError, printable, require_extra

if TYPE_CHECKING:
    import httpx
    from playwright.async_api import Browser as Connection

    from crawler.browser.subrequests import Slots

__all__ = ["OVERHEAD_SECONDS", "Browser", "RenderJob", "Rendered", "available"]

PAGES_PER_BROWSER = 200
START_SECONDS = 30
GRACE_SECONDS = 5
OVERHEAD_SECONDS = START_SECONDS + 4 * GRACE_SECONDS
"""The most that a render takes beyond its job's `timeout_seconds` and `wait_seconds`."""

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",  # this covers IP addresses too
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
)
# A context's proxy takes whatever is not intercepted, in a remote browser too. This one has a label too
# long for DNS (RFC 1035, section 2.3.4), so Chromium gives up on it without sending a packet.
_DEAD_END = f"http://{'x' * 64}.invalid"


def _program() -> str | None:
    named = os.environ.get("CRAWLER_CHROMIUM")
    return next(filter(None, map(shutil.which, [named] if named else _PROGRAMS)), None)


def available() -> bool:
    """Whether there is a browser to try. Nothing is started or imported."""
    if importlib.util.find_spec("playwright") is None:
        return False
    return bool(os.environ.get("CRAWLER_CDP_URL") or _program())


class _Chromium:
    """One run of Chromium, or one connection to a remote one, with a Playwright driver of its own.

    Each exits when the pipe from its parent closes, so neither outlives a killed worker.
    """

    def __init__(self) -> None:
        self.pages = 0
        self.users = 0
        self.broken = False
        self._running = AsyncExitStack()
        self.started = asyncio.create_task(asyncio.wait_for(self._start(), START_SECONDS))

    async def _start(self) -> Connection:
        require_extra("browser", "playwright")
        from playwright.async_api import async_playwright

        remote, program = os.environ.get("CRAWLER_CDP_URL"), _program()
        if not remote and not program:
            raise CrawlerError(
                "no Chromium was found: install it, or set CRAWLER_CHROMIUM or CRAWLER_CDP_URL"
            )
        chromium = (await self._running.enter_async_context(async_playwright())).chromium
        if remote:
            connection = await chromium.connect_over_cdp(remote)
        else:
            connection = await chromium.launch(
                executable_path=program,
                args=_FLAGS,
                chromium_sandbox=os.geteuid() != 0,  # Chromium refuses to sandbox root
                # On a signal the worker lets renders finish, and then closes the browser itself.
                handle_sigint=False,
                handle_sigterm=False,
            )
        self._running.push_async_callback(connection.close)
        return connection

    def spent(self) -> bool:
        if self.broken or self.pages >= PAGES_PER_BROWSER:
            return True
        return self.started.done() and not (self.started.exception() is None and self.connected())

    def connected(self) -> bool:
        return self.started.result().is_connected()

    async def render(self, job: RenderJob, transport: httpx.AsyncBaseTransport, slots: Slots) -> Rendered:
        from crawler.browser.subrequests import Subrequests
        from crawler.browser.tab import Tab

        connection = await asyncio.shield(self.started)
        context = None
        try:
            async with asyncio.timeout(job.timeout_seconds + job.wait_seconds + 2 * GRACE_SECONDS) as limit:
                context = await connection.new_context(
                    user_agent=job.user_agent,
                    proxy={"server": _DEAD_END, "bypass": "<-loopback>"},
                    service_workers="block",
                    accept_downloads=False,
                )
                tab = await Tab.open(context, job, Subrequests(job, transport, slots))
                # The page's time starts now, so that a slow start of the tab is not taken from it.
                left = job.timeout_seconds + job.wait_seconds + GRACE_SECONDS / 2
                limit.reschedule(min(limit.when() or 0, asyncio.get_running_loop().time() + left))
                return await tab.render()
        finally:
            try:
                if context is None:
                    self.broken = True
                else:
                    await asyncio.wait_for(context.close(), GRACE_SECONDS)
            except Exception:
                self.broken = True

    async def stop(self) -> None:
        self.started.cancel()
        await asyncio.gather(self.started, return_exceptions=True)
        with suppress(Exception):  # it may be dead already
            await asyncio.wait_for(self._running.aclose(), GRACE_SECONDS)


class Browser:
    """Renders pages, any number at once."""

    def __init__(self) -> None:
        self._slots: Slots = WeakValueDictionary()
        self._runs: list[_Chromium] = []  # the last takes new pages; the others are finishing theirs

    async def render(self, job: RenderJob, transport: httpx.AsyncBaseTransport) -> Rendered:
        """The page after its scripts have run. A failure is returned, never raised.

        The page's own requests go through `transport`, which is left open.
        """
        if not self._runs or self._runs[-1].spent():
            self._runs.append(_Chromium())
        chromium = self._runs[-1]
        chromium.pages += 1
        chromium.users += 1
        try:
            return await chromium.render(job, transport, self._slots)
        except TimeoutError:
            return Rendered(error="the browser did not finish the page in time (see `timeout_seconds`)")
        except Exception as error:
            return Rendered(error=_describe(error))
        finally:
            chromium.users -= 1
            await self._stop([run for run in self._runs if not run.users and run.spent()])

    async def aclose(self) -> None:
        await self._stop(self._runs)

    async def _stop(self, runs: list[_Chromium]) -> None:
        self._runs = [run for run in self._runs if run not in runs]
        await asyncio.shield(asyncio.gather(*(run.stop() for run in runs)))


def _describe(error: Exception) -> str:
    if isinstance(error, CrawlerError):
        return str(error)
    text = str(error)
    if "sandbox" in text.lower() and text.startswith("BrowserType.launch") and os.geteuid() != 0:
        return "Chromium could not start its sandbox: allow user namespaces, or set CRAWLER_CDP_URL"
    if text.startswith("BrowserType.connect_over_cdp"):  # the message would quote the address and its token
        return "the remote browser could not be reached: check CRAWLER_CDP_URL"
    return "the browser failed: " + printable(text.partition("\n")[0] or type(error).__name__)[:300]
