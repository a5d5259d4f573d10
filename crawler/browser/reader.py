"""Waiting until a loaded page has its content, drawing out the rest, and reading it. See read.js."""

import asyncio
import json
import re
from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import Any

from crawler.browser.devtools import CommandFailed
from crawler.browser.rendering import TOO_LARGE, PageFault, RenderJob
from crawler.browser.traffic import Send, Traffic
from crawler.errors import CrawlerError, printable
from crawler.urls.normalise import resolve

STILL_SECONDS = 0.02
"""A page with no work pending is done when neither its DOM nor its requests have stirred for this long."""
QUIET_SECONDS = 0.75
"""The same for a page that has work pending."""
RESTLESS_SECONDS = 3.0
"""Or when it has only polled and redrawn for this long."""
PLACEHOLDER_SECONDS = 10.0
"""How long after its last new request a page with work pending may show only a placeholder."""
MOST_CLICKS = 100
TALLEST_SCREENSHOT = 16_384
READING_WORLD = "tiptoe"
"""A name makes it one world for all of a tab's pages. Each world a tab has had costs every later page."""

_SHORTEST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.025, 0.1
_PATIENCE_SECONDS = 0.25
_REPLACED = "the page replaced itself with one that has no web address"
_WORLD_GONE = re.compile(r"find context|context was destroyed|target navigated")  # with its document


class _AtLimit(Exception):
    """The page has no time or no room left to grow."""


class PageReader:
    def __init__(self, send: Send, job: RenderJob, traffic: Traffic) -> None:
        self._send, self._job, self._traffic = send, job, traffic
        self._deadline = monotonic() + job.timeout_seconds
        self._world = 0
        self._changes = 0
        self._has_grown = self._watches_more = False
        self.is_placeholder = False
        self.is_still_growing = False
        """A limit ended the scrolling or the clicking while it still brought more."""

    async def enter(self, frame: str) -> None:
        """Find the world in which read.js has run, apart from the page's scripts."""
        _, world = await asyncio.gather(
            # Chromium runs our scripts just before the page's first, which may come late or never.
            self._send("Runtime.evaluate", expression="0"),
            self._send("Page.createIsolatedWorld", frameId=frame, worldName=READING_WORLD),
        )
        self._world = world["executionContextId"]
        if "shadowrootmode" in self._job.html.lower():
            await self.call("noteDeclaredShadowRoots")

    async def call(self, function: str, *arguments: Any) -> Any:
        """Call a function of read.js."""
        return await self._evaluate(f"tiptoe.{function}(...{json.dumps(arguments)})")

    async def settle(self, *, awaits_content: bool = False, awaits_reaction: bool = False) -> None:
        """Return when the page is done, or at its deadline.

        It is done at once when it has stopped changing and has no request or timer that could change it.
        `awaits_content` gives more time to a page that looks unfinished, and `awaits_reaction` to the timers
        that our scroll or click has started.
        """
        traffic = self._traffic
        started = last_stir = last_news = monotonic()
        while True:
            await traffic.wait_for_answers(_PATIENCE_SECONDS)
            page = await self._progress(started, last_stir, last_news, is_reaction=awaits_reaction)
            now = monotonic()
            self._changes, self.is_placeholder = page["changes"], page["isPlaceholder"]
            self._has_grown, self._watches_more = page["hasGrown"], page["watchesMore"]
            if now > self._deadline:
                if page["state"] == "loading":
                    raise TimeoutError  # the rest of the document has not been parsed
                return
            if page["state"] != "complete" or traffic.awaited:
                last_news = last_stir = now
            elif traffic.in_flight:
                last_stir = now
            last_stir = max(last_stir, traffic.last_event, now - page["unchangedMs"] / 1000)
            last_news = max(last_news, traffic.last_news)
            is_quiet = now > last_stir + QUIET_SECONDS
            if awaits_content and self.is_placeholder:
                is_done = (is_quiet and not page["hasWorkLater"]) or now > last_news + PLACEHOLDER_SECONDS
            elif (awaits_content or awaits_reaction) and page["expectsMore"]:
                is_done = now > last_news + RESTLESS_SECONDS
            else:
                is_at_rest = now > last_stir + STILL_SECONDS and traffic.is_idle and not page["hasWorkSoon"]
                is_done = is_at_rest or is_quiet or now > last_news + RESTLESS_SECONDS
            if is_done:
                return

    async def _progress(
        self, started: float, last_stir: float, last_news: float, *, is_reaction: bool
    ) -> dict[str, Any]:
        now = monotonic()
        # Look often at first, for a quick page's sake.
        poll = min(max((now - started) / 10, _SHORTEST_POLL_SECONDS), _LONGEST_POLL_SECONDS)
        until_quiet = last_stir + QUIET_SECONDS - now
        seconds = {
            "pollMs": poll,
            "patienceMs": min(until_quiet, _PATIENCE_SECONDS) if until_quiet > 0 else _PATIENCE_SECONDS,
            "stillMs": STILL_SECONDS,
            "soonMs": QUIET_SECONDS,
            "laterMs": PLACEHOLDER_SECONDS,
            "leftMs": max(last_news, self._traffic.last_news) + RESTLESS_SECONDS - now,
        }
        terms = {name: 1000 * value for name, value in seconds.items()} | {"isReaction": is_reaction}
        page: dict[str, Any] = await self.call("progress", terms)
        return page

    async def wait_for(self, selector: str) -> None:
        """Return when an element matches. It is an error if none has by the deadline."""
        while not await self.has(selector):
            if monotonic() > self._deadline:
                raise CrawlerError(f"nothing matched {printable(selector)} in time (see `timeout_seconds`)")
            await asyncio.sleep(_LONGEST_POLL_SECONDS)

    async def has(self, selector: str) -> bool:
        found: bool | None = await self.call("has", selector)
        if found is None:
            raise PageFault(f"{printable(selector)} is not a CSS selector that the browser knows")
        return found

    async def wait(self, seconds: float) -> None:
        """A fixed wait, which is not taken from the page's time."""
        self._deadline += seconds
        await asyncio.sleep(seconds)

    def expect_reaction(self) -> None:
        """Call this before working the page, so that `settle` waits for the requests that it then makes."""
        self._traffic.await_repeats()

    async def scroll_while_it_grows(self) -> None:
        changes_before = self._changes
        await self._repeat(self._scroll, self._job.max_scrolls)
        if self._changes != changes_before:  # a list that draws only what is in view has dropped its start
            await self.call("scrollBack")
            await self.settle()

    async def _scroll(self, has_grown_before: bool) -> bool:
        """Whether the page grows. One that has grown before gets a second, slower try.

        So does one that shows only now, in answer to the scrolling, what it is watching for.
        """
        if await self._grows_by("scrollToEnd", False):
            return True
        if has_grown_before or self._watches_more:
            return await self._grows_by("scrollToEnd", has_grown_before)
        return False

    async def click_while_it_grows(self, selector: str) -> None:
        async def click(_: bool) -> bool:
            return await self.has(selector) and await self._grows_by("click", selector, False)

        await self._repeat(click, MOST_CLICKS)

    async def _repeat(self, grow: Callable[[bool], Awaitable[bool]], most_times: int) -> None:
        """Call `grow` until it says that the page has not grown. It is told whether the page has before."""
        has_grown = False
        with suppress(_AtLimit):
            for _ in range(most_times):
                if not await grow(has_grown):
                    return
                has_grown = True
        self.is_still_growing |= has_grown

    async def _grows_by(self, function: str, *arguments: Any) -> bool:
        """Call a function of read.js, and return whether the page has more on it as a result."""
        if (seconds_left := self._deadline - monotonic()) < 0:
            raise _AtLimit
        self.expect_reaction()
        most_size = self._job.max_bytes / 10  # its HTML is several times its text
        has_acted = await self.call("provoke", function, arguments, most_size, 1000 * seconds_left)
        if has_acted is None:
            raise _AtLimit
        if has_acted:
            await self.settle(awaits_reaction=True)
        return bool(has_acted and self._has_grown)

    async def read(self) -> tuple[str, str]:
        """The page's address and its HTML."""
        page = await self.call("serialise", self._job.max_bytes)
        if resolve(page["url"]) is None:
            raise CrawlerError(_REPLACED)
        if page["html"] is None:
            raise PageFault(TOO_LARGE)
        return page["url"], page["html"]

    async def screenshot(self, *, full_page: bool) -> bytes:
        """A PNG. Of a whole page it shows as much, from the top, as fits in `max_bytes`."""
        await self.call("paint")
        metrics = await self._send("Page.getLayoutMetrics")
        view = metrics["cssLayoutViewport"]
        clip = {"x": 0, "y": 0 if full_page else view["pageY"], "width": view["clientWidth"], "scale": 1}
        height = view["clientHeight"]
        if full_page:
            height = max(height, min(metrics["cssContentSize"]["height"], TALLEST_SCREENSHOT))
        while True:
            shot = await self._send(
                "Page.captureScreenshot", clip=clip | {"height": height}, captureBeyondViewport=full_page
            )
            if len(png := b64decode(shot["data"])) <= self._job.max_bytes:
                return png
            if height <= view["clientHeight"]:
                raise PageFault(TOO_LARGE)
            height //= 2

    async def _evaluate(self, expression: str) -> Any:
        try:
            reply = await self._send(
                "Runtime.evaluate",
                expression=expression,
                contextId=self._world,
                returnByValue=True,
                awaitPromise=True,
            )
        except CommandFailed as error:
            if _WORLD_GONE.search(str(error)):
                raise CrawlerError(_REPLACED) from None
            raise
        if "exceptionDetails" in reply:
            raise CrawlerError("the browser could not read the page that its scripts made")
        return reply["result"].get("value")
