"""A tab that renders one page after another. It has a browser context, and so its storage, to itself."""

import asyncio
from importlib.resources import files
from typing import Any, Self

from crawler.browser.actions import ActionRunner
from crawler.browser.devtools import CRASHED, DevTools
from crawler.browser.reader import READING_WORLD, PageReader
from crawler.browser.rendering import PageFault, Rendered, RenderJob
from crawler.browser.subrequests import Subrequests
from crawler.browser.traffic import Traffic
from crawler.errors import CrawlerError
from crawler.urls.parts import site_of

WIDTH, HEIGHT = 1280, 720
"""Of the view, as a page and a screenshot have it."""
_SMALL_WINDOW = {"width": 16, "height": 16}
"""Only so much of the view is drawn for each frame. A whole Chromium's toolbar would leave no room at all."""

_WATCH = files(__package__).joinpath("watch.js").read_text(encoding="utf-8")
_READ = files(__package__).joinpath("read.js").read_text(encoding="utf-8")
_PICTURES = files(__package__).joinpath("pictures.js").read_text(encoding="utf-8")
# A context's proxy takes whatever is not intercepted, in a remote browser too. This one has a label too
# long for DNS (RFC 1035, section 2.3.4), so Chromium gives up on it without sending a packet.
_DEAD_END = f"http://{'x' * 64}.invalid"


class Tab:
    def __init__(self, devtools: DevTools, context: str, frame: str, session: str) -> None:
        self._devtools, self._context, self._frame, self._session = devtools, context, frame, session
        self._traffic: Traffic | None = None
        self._navigated = asyncio.Event()
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._user_agent = ""
        self._pictures_script: str | None = None
        self._is_at_rest = False
        self.pages = 0
        devtools.listen(session, self._on_event)

    @classmethod
    async def open(cls, devtools: DevTools) -> Self:
        created = await devtools.send(
            "Target.createBrowserContext",
            disposeOnDetach=True,
            proxyServer=_DEAD_END,
            proxyBypassList="<-loopback>",
        )
        context = created["browserContextId"]
        await devtools.send("Browser.setDownloadBehavior", behavior="deny", browserContextId=context)
        is_headless_shell = (await devtools.send("Browser.getVersion"))["product"].startswith("Headless")
        window = _SMALL_WINDOW if is_headless_shell else {}
        target = await devtools.send(
            "Target.createTarget", url="about:blank", browserContextId=context, **window
        )
        attached = await devtools.send("Target.attachToTarget", targetId=target["targetId"], flatten=True)
        tab = cls(devtools, context, target["targetId"], attached["sessionId"])
        screen = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        await asyncio.gather(
            tab._send("Page.enable"),
            tab._send("Page.addScriptToEvaluateOnNewDocument", source=_WATCH),
            tab._send("Page.addScriptToEvaluateOnNewDocument", source=_READ, worldName=READING_WORLD),
            tab._send("Fetch.enable"),
            tab._send("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0, maxPostDataSize=1),
            tab._send("Emulation.setDeviceMetricsOverride", **screen, dontSetVisibleSize=is_headless_shell),
            tab._send("Emulation.setFocusEmulationEnabled", enabled=True),
        )
        return tab

    def is_alive(self) -> bool:
        return not self._ended.done()

    async def render(self, job: RenderJob, subrequests: Subrequests) -> Rendered:
        """The tab must be new, or have been wiped."""
        self.pages += 1
        self._is_at_rest = False
        self._traffic = traffic = Traffic(self._send, self._frame, job, subrequests)
        reader = PageReader(self._send, job, traffic)
        actions = ActionRunner(self._send, reader, job.max_bytes)
        reading = asyncio.create_task(self._load_and_read(job, traffic, subrequests, reader, actions))
        try:
            endings: list[asyncio.Future[Any]] = [reading, traffic.destination, self._ended]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._traffic = None
            reading.cancel()
            await asyncio.gather(reading, traffic.aclose(), return_exceptions=True)
        if traffic.destination.done():
            return await self._departure(job, traffic.destination.result(), actions)
        if reading.cancelled():
            raise CrawlerError(CRASHED)
        rendered = reading.result()
        if rendered.is_placeholder or subrequests.was_throttled:
            rendered.failed_request = subrequests.failed_request
        rendered.was_throttled = subrequests.was_throttled
        return rendered

    async def wipe(self, origin: str) -> None:
        """End the page, and remove all that it stored. watch.js clears what belongs to the tab itself."""
        if not self._is_at_rest:  # leaving it costs a quarter of a render
            await self._go_to("about:blank")
        await asyncio.gather(
            self._send("Storage.clearDataForOrigin", origin=origin, storageTypes="all"),
            self._devtools.send("Storage.clearCookies", browserContextId=self._context),
            self._send("Page.resetNavigationHistory"),
        )

    async def aclose(self) -> None:
        self._devtools.end_session(self._session)
        await self._devtools.send("Target.disposeBrowserContext", browserContextId=self._context)

    async def _load_and_read(
        self,
        job: RenderJob,
        traffic: Traffic,
        subrequests: Subrequests,
        reader: PageReader,
        actions: ActionRunner,
    ) -> Rendered:
        if job.user_agent != self._user_agent:
            await self._send("Emulation.setUserAgentOverride", userAgent=job.user_agent)
            self._user_agent = job.user_agent
        await self._stand_in_for_pictures(not job.needs_pictures)
        await self._go_to(job.url)
        await reader.enter(self._frame)
        if job.wait_for:
            await reader.wait_for(job.wait_for)
        await reader.settle(awaits_content=not job.wait_for)
        if job.wait_seconds:
            await reader.wait(job.wait_seconds)
            await reader.settle()
        await actions.run(job.actions)
        traffic.may_leave = False  # what our own scrolls and clicks set off must not cost us this page
        failed_on_loading = subrequests.failed_request
        if job.click:
            await reader.click_while_it_grows(job.click)
        await reader.scroll_while_it_grows()
        failed_request = subrequests.failed_request
        if (
            failed_request
            and failed_request == failed_on_loading
            and not await reader.call("looksUnfinished")
        ):
            failed_request = None  # the page did without it
        _, html = await reader.read()
        screenshot = await reader.screenshot(full_page=True) if job.screenshot else None
        self._is_at_rest = await reader.call("putToRest") and traffic.is_idle
        return Rendered(
            html=html,
            screenshot=screenshot,
            action_results=dict(actions.results),
            is_placeholder=reader.is_placeholder,
            is_still_growing=reader.is_still_growing,
            failed_request=failed_request,
        )

    async def _stand_in_for_pictures(self, is_wanted: bool) -> None:
        """Turn pictures.js on or off for the pages to come."""
        if is_wanted and not self._pictures_script:
            added = await self._send("Page.addScriptToEvaluateOnNewDocument", source=_PICTURES)
            self._pictures_script = added["identifier"]
        elif self._pictures_script and not is_wanted:
            await self._send("Page.removeScriptToEvaluateOnNewDocument", identifier=self._pictures_script)
            self._pictures_script = None

    async def _go_to(self, url: str) -> None:
        self._navigated.clear()
        reply = await self._send("Page.navigate", url=url)
        if failure := reply.get("errorText"):
            raise CrawlerError(f"the browser could not open the page: {failure}")
        if "loaderId" not in reply:  # it only jumped
            self._is_at_rest = False
            await self.wipe(site_of(url).origin)  # the last page has run again
            await self._go_to(url)
        await self._navigated.wait()

    async def _departure(self, job: RenderJob, url: str, actions: ActionRunner) -> Rendered:
        if actions.results:
            raise PageFault("an action leads to another page, so what the earlier ones gave would be lost")
        found = await self._send("Network.getCookies", urls=[url])
        cookies = {cookie["name"]: cookie["value"] for cookie in found["cookies"]}
        # Starting a navigation stops the parser, so the document as it came is the only whole one.
        return Rendered(html=job.html, navigated_to=url, cookies=cookies, actions_done=actions.begun)

    async def _send(self, method: str, /, **parameters: Any) -> dict[str, Any]:
        return await self._devtools.send(method, self._session, **parameters)

    def _on_event(self, name: str, event: dict[str, Any]) -> None:
        """Between renders a request gets no answer, and is dropped with its page."""
        if name == "ended":
            self._ended.set_result(None)
            self._navigated.set()
        elif name == "Page.frameNavigated" and event["frame"]["id"] == self._frame:
            self._navigated.set()
        elif self._traffic:
            self._traffic.on_event(name, event)
