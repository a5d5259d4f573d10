"""One render's traffic. Every request is intercepted, and then refused or made by the worker."""

import asyncio
import re
from base64 import b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any

from crawler.browser.assets import Subresponse
from crawler.browser.rendering import RenderJob
from crawler.browser.subrequests import Refused, Subrequests
from crawler.errors import CrawlerError
from crawler.urls.normalise import resolve
from crawler.urls.parts import site_of

Send = Callable[..., Awaitable[dict[str, Any]]]
"""Runs a DevTools command in a tab."""

_NONCE = re.compile(r"(?<==)(?:0\.\d+|1\d{12}\b)")  # a poll's random number or clock reading
_PICTURES = frozenset({"Image", "Font"})
_ASSETS = frozenset({"Script", "Stylesheet"}) | _PICTURES
_WANTED = frozenset({"Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other"})
_NOT_PASSED_ON = frozenset({"content-encoding", "content-length", "transfer-encoding", "content-disposition"})
_CONFINEMENT = [
    # What is not allowed here is refused by Chromium itself: pop-ups, dialogs, downloads, other programs.
    ("content-security-policy", "sandbox allow-scripts allow-same-origin allow-forms"),
    ("content-security-policy", "frame-src 'self'; object-src 'none'"),
    # A sandboxed frame can start before watch.js reaches its process, but it has or inherits this.
    ("connection-allowlist", '("*://*:*"); redirects=allow; webrtc=block'),
    ("x-dns-prefetch-control", "off"),
]
# The page's own process refuses these, at a fraction of the cost of intercepting each.
_NO_MEDIA = ("content-security-policy", "media-src data: blob:")
_NO_PICTURES = ("content-security-policy", "img-src data: blob:; font-src data: blob:")


@dataclass(eq=False)
class _OpenRequest:
    identity: int
    """It is the same for requests that repeat each other."""
    is_news: bool


class Traffic:
    """`frame` is the id of the tab's main frame."""

    def __init__(self, send: Send, frame: str, job: RenderJob, subrequests: Subrequests) -> None:
        self._send, self._frame, self._job, self._subrequests = send, frame, job, subrequests
        self._has_document = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._asked: set[int] = set()
        self._open: list[_OpenRequest] = []
        self._long_polls: set[int] | None = None
        self._unfinished: set[str] = set()
        self.destination: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        """Where the page has tried to go, while `may_leave` was true."""
        self.may_leave = True
        self.last_news = monotonic()
        """When the last request ended that was awaited."""
        self.last_event = monotonic()
        """When any request last started or ended."""

    @property
    def awaited(self) -> bool:
        """Whether a request is in flight that does not repeat an earlier one, as a poll does."""
        return any(request.is_news for request in self._open)

    @property
    def in_flight(self) -> bool:
        return bool(self._tasks)

    @property
    def is_idle(self) -> bool:
        """Whether the page has also taken in every answer, and has no request on its way to us."""
        return not self._tasks and not self._unfinished

    def await_repeats(self) -> None:
        """Await each request once more, since a list may fetch every batch from one URL.

        Those that the page keeps open by itself, as it does at the first call, are never awaited again.
        """
        if self._long_polls is None:
            self._long_polls = {request.identity for request in self._open}
        self._asked = set(self._long_polls)
        for request in self._open:
            request.is_news |= request.identity not in self._asked

    def on_event(self, name: str, event: dict[str, Any]) -> None:
        if name == "Fetch.requestPaused":
            task = asyncio.create_task(self._reply(event))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        elif name == "Network.requestWillBeSent":
            self._unfinished.add(event["requestId"])
        elif name in ("Network.loadingFinished", "Network.loadingFailed"):
            self._unfinished.discard(event["requestId"])
        else:
            return
        self.last_event = monotonic()

    async def wait_for_answers(self, seconds: float) -> None:
        """Return when the requests now in flight have been answered, or after `seconds`."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _reply(self, event: dict[str, Any]) -> None:
        try:
            answer = _fulfilment(await self._answer(event))
            await self._send("Fetch.fulfillRequest", requestId=event["requestId"], **answer)
        except Exception:  # whatever the cause, the page sees a failed request and goes on
            with suppress(CrawlerError):
                await self._send("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")

    async def _answer(self, event: dict[str, Any]) -> Subresponse:
        request, kind = event["request"], event["resourceType"]
        if kind != "Document":
            if not self._is_wanted(kind, request):
                raise Refused
            return await self._fetch(request, is_asset=kind in _ASSETS)
        url = resolve(request["url"] + request.get("urlFragment", ""))
        if event["frameId"] != self._frame:
            if url is None or site_of(url).origin != site_of(self._job.url).origin:
                raise Refused
            return self._confined(await self._fetch(request, is_asset=False))
        if not self._has_document:
            self._has_document = True
            return self._confined(_document(self._job))
        if url and self.may_leave and not self.destination.done():
            self.destination.set_result(url)
        raise Refused

    def _confined(self, document: Subresponse) -> Subresponse:
        headers = [header for header in document.headers if header[0].lower() != "connection-allowlist"]
        headers += [*_CONFINEMENT, _NO_MEDIA]
        if not self._job.needs_pictures:
            headers.append(_NO_PICTURES)
        return document._replace(headers=headers)

    def _is_wanted(self, kind: str, request: dict[str, Any]) -> bool:
        if kind in _PICTURES:
            return self._job.needs_pictures
        headers = {name.lower(): value for name, value in request["headers"].items()}
        return (
            kind in _WANTED
            and "sec-purpose" not in headers  # a prefetch
            and "service-worker" not in headers
            and not headers.get("accept", "").startswith(("image/", "text/event-stream"))
        )

    async def _fetch(self, request: dict[str, Any], *, is_asset: bool) -> Subresponse:
        if is_asset and "Referer" in request["headers"]:
            # Without the page's path, the pages of a site share one cached copy.
            request["headers"]["Referer"] = "/".join(request["headers"]["Referer"].split("/")[:3]) + "/"
        identity = hash(_NONCE.sub("", request["url"] + request.get("postData", "")))
        opened = _OpenRequest(identity, is_news=identity not in self._asked)
        self._asked.add(identity)
        self._open.append(opened)
        try:
            return await self._subrequests.fetch(request, is_asset=is_asset)
        finally:
            self._open.remove(opened)
            if opened.is_news:
                self.last_news = monotonic()


def _document(job: RenderJob) -> Subresponse:
    headers = [(name, value) for name, value in job.headers if name.lower() != "content-type"]
    xml = any(name.lower() == "content-type" and "xhtml" in value.lower() for name, value in job.headers)
    kind = "application/xhtml+xml" if xml else "text/html"
    # For an empty error page, a redirect or a 204, Chromium would show something else or nothing.
    status = job.status if job.status >= 400 and job.html else 200
    headers.append(("content-type", f"{kind}; charset=utf-8"))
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
