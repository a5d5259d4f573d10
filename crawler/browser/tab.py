"""One render: hand Chromium the document, answer its requests, wait for the content and read it.

Requests are intercepted with DevTools' Fetch domain. Playwright's own routing would not do: it lets
redirects go straight to the network, and waives CORS for the answers that it is given.
"""

import asyncio
import re
from base64 import b64encode
from contextlib import suppress
from time import monotonic
from typing import Any, Self

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from crawler.browser.rendering import TOO_LARGE, Rendered, RenderJob
from crawler.browser.subrequests import Refused, Subrequests, Subresponse
from crawler.errors import CrawlerError
from crawler.urls.normalise import resolve

QUIET_SECONDS = 0.75
"""A loaded page is done when neither its DOM nor its requests have stirred for this long."""
RESTLESS_SECONDS = 3
"""Or when it has only polled and redrawn for this long."""
_POLL_SECONDS = 0.1
_NONCE = re.compile(r"(?<==)(?:0\.\d+|1\d{12}\b)")  # a poll's random number or clock reading

_REPLACED = "the page replaced itself with one that has no web address"
_WORLD_GONE = re.compile(r"find context|context was destroyed|target navigated")  # with its document
_WANTED = frozenset({"Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other"})
_NOT_PASSED_ON = frozenset({"content-encoding", "content-length", "transfer-encoding", "content-disposition"})
_CONFINEMENT = [
    # What is not allowed here is refused by Chromium itself: pop-ups, dialogs, downloads, other programs.
    ("content-security-policy", "sandbox allow-scripts allow-same-origin allow-forms"),
    ("content-security-policy", "frame-src 'none'; object-src 'none'"),
    # A sandboxed srcdoc frame can start before _REMOVE_UDP reaches its process, but it inherits this.
    ("connection-allowlist", '("*://*:*"); redirects=allow; webrtc=block'),
    ("x-dns-prefetch-control", "off"),
]
_OURS_ALONE = ("content-type", "connection-allowlist")
# These speak UDP, which neither interception nor a proxy sees.
_REMOVE_UDP = (
    "for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection', 'WebTransport']) delete self[name]"
)
_PROGRESS = """() => {
    if (self.changes === undefined) {
        self.changes = 0;
        new MutationObserver(() => self.changes++)
            .observe(document, {subtree: true, childList: true, characterData: true});
    }
    return [document.readyState, self.changes];
}"""
_SERIALISE = """limit => {
    // After history.pushState, relative links no longer start from the URL that was fetched.
    const fetched = performance.getEntriesByType('navigation')[0]?.name ?? document.URL;
    if (document.URL.split('#')[0] !== fetched.split('#')[0] && !document.querySelector('base[href]'))
        document.head?.prepend(Object.assign(document.createElement('base'), {href: document.URL}));
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
    const html = doctype + (document.documentElement?.outerHTML ?? '');
    return html.length > limit || new Blob([html]).size > limit ? null : html.toWellFormed();
}"""


class Tab:
    def __init__(self, page: Page, session: CDPSession, job: RenderJob, subrequests: Subrequests) -> None:
        self._page, self._session, self._job, self._subrequests = page, session, job, subrequests
        self._frame: str | None = None
        self._world = 0
        self._destination: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._crashed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._asked: set[int] = set()
        self._in_flight = 0
        self._awaited = 0  # those in flight that do not repeat an earlier one
        self._last_news = self._last_stir = monotonic()

    @classmethod
    async def open(cls, context: BrowserContext, job: RenderJob, subrequests: Subrequests) -> Self:
        await context.add_init_script(_REMOVE_UDP)
        page = await context.new_page()
        return cls(page, await context.new_cdp_session(page), job, subrequests)

    async def render(self) -> Rendered:
        self._session.on("Fetch.requestPaused", self._on_request)
        self._page.once("crash", self._on_crash)
        self._page.once("close", self._on_crash)
        reading = asyncio.create_task(self._load_and_read())
        self._tasks.add(reading)
        try:
            endings: list[asyncio.Future[Any]] = [reading, self._destination, self._crashed]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            if self._destination.done():
                return await self._departure(self._destination.result())
            if reading.done():
                return Rendered(html=reading.result())
            raise CrawlerError("the browser crashed on this page")
        finally:
            self._session.remove_listener("Fetch.requestPaused", self._on_request)
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _departure(self, url: str) -> Rendered:
        # Starting a navigation stops the parser, so the document as it came is the only whole one.
        cookies = {cookie["name"]: cookie["value"] for cookie in await self._page.context.cookies(url)}
        return Rendered(html=self._job.html, navigated_to=url, cookies=cookies)

    async def _load_and_read(self) -> str:
        deadline = monotonic() + self._job.timeout_seconds
        await self._session.send("Fetch.enable")
        await self._page.goto(self._job.url, wait_until="commit", timeout=0)
        # Our scripts run in a world of their own, where the page cannot replace what they call.
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": self._frame})
        self._world = world["executionContextId"]
        await self._settle(deadline)
        await asyncio.sleep(self._job.wait_seconds)
        html: str | None = await self._call(_SERIALISE, self._job.max_bytes)
        if resolve(self._page.url) is None:
            raise CrawlerError(_REPLACED)
        if html is None:
            raise CrawlerError(TOO_LARGE)
        return html

    async def _settle(self, deadline: float) -> None:
        before = None
        while True:
            state, _ = progress = await self._call(_PROGRESS)
            now = monotonic()
            if state != "complete" or self._awaited or before is None:
                self._last_news = self._last_stir = now
            elif progress != before or self._in_flight:
                self._last_stir = now
            if now > deadline and state == "loading":
                raise TimeoutError  # the rest of the document has not been parsed
            if now > min(deadline, self._last_stir + QUIET_SECONDS, self._last_news + RESTLESS_SECONDS):
                return
            before = progress
            await asyncio.sleep(_POLL_SECONDS)

    async def _call(self, function: str, argument: int = 0) -> Any:
        call = {"expression": f"({function})({argument})", "contextId": self._world, "returnByValue": True}
        try:
            reply = await self._session.send("Runtime.evaluate", call)
        except Error as error:
            if _WORLD_GONE.search(error.message) and not self._page.is_closed():
                raise CrawlerError(_REPLACED) from None
            raise
        if "exceptionDetails" in reply:
            raise CrawlerError("the browser could not read the page that its scripts made")
        return reply["result"]["value"]

    def _on_crash(self, _: Page) -> None:
        if not self._crashed.done():
            self._crashed.set_result(None)

    def _on_request(self, event: dict[str, Any]) -> None:
        task = asyncio.create_task(self._reply(event))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _reply(self, event: dict[str, Any]) -> None:
        paused = {"requestId": event["requestId"]}
        try:
            await self._session.send("Fetch.fulfillRequest", paused | _fulfilment(await self._answer(event)))
        except Exception:  # whatever the cause, the page sees a failed request and goes on
            with suppress(Error):
                await self._session.send("Fetch.failRequest", paused | {"errorReason": "Aborted"})

    async def _answer(self, event: dict[str, Any]) -> Subresponse:
        request = event["request"]
        if event["resourceType"] == "Document":
            if self._frame is None:
                self._frame = event["frameId"]
                return _document(self._job)
            if event["frameId"] == self._frame and not self._destination.done() and resolve(request["url"]):
                self._destination.set_result(request["url"])
        if not _is_wanted(event):
            raise Refused
        if event["resourceType"] in ("Script", "Stylesheet") and "Referer" in request["headers"]:
            # Without the page's path, the pages of a site share one cached copy.
            request["headers"]["Referer"] = "/".join(request["headers"]["Referer"].split("/")[:3]) + "/"
        identity = hash(_NONCE.sub("", request["url"] + request.get("postData", "")))
        news = identity not in self._asked
        self._asked.add(identity)
        self._in_flight += 1
        self._awaited += news
        try:
            return await self._subrequests.fetch(request)
        finally:
            self._in_flight -= 1
            self._awaited -= news
            self._last_stir = monotonic()
            if news:
                self._last_news = self._last_stir


def _is_wanted(event: dict[str, Any]) -> bool:
    headers = {name.lower(): value for name, value in event["request"]["headers"].items()}
    return (
        event["resourceType"] in _WANTED
        and "sec-purpose" not in headers  # a prefetch
        and not headers.get("accept", "").startswith(("image/", "text/event-stream"))
    )


def _document(job: RenderJob) -> Subresponse:
    headers = [(name, value) for name, value in job.headers if name.lower() not in _OURS_ALONE]
    xml = any(name.lower() == "content-type" and "xhtml" in value.lower() for name, value in job.headers)
    kind = "application/xhtml+xml" if xml else "text/html"
    # For an empty error page, a redirect or a 204, Chromium would show something else or nothing.
    status = job.status if job.status >= 400 and job.html else 200
    headers += [("content-type", f"{kind}; charset=utf-8"), *_CONFINEMENT]
    return Subresponse(status, headers, job.html.encode(errors="replace"))


def _fulfilment(answer: Subresponse) -> dict[str, Any]:
    return {
        "responseCode": answer.status,
        "responsePhrase": "OK",  # without one, Chromium rejects a status that it does not know
        "responseHeaders": [
            {"name": name, "value": value}
            for name, value in answer.headers
            if name.lower() not in _NOT_PASSED_ON
        ],
        "body": b64encode(answer.body).decode(),
    }
