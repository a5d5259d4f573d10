"""Makes a rendered page's requests for it, through the crawler's own transport."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any, Protocol

import httpx

from crawler import limits
from crawler.browser.assets import AssetCache, Subresponse
from crawler.browser.rendering import RenderJob
from crawler.fetch import cookies
from crawler.fetch.client import Fetched
from crawler.fetch.codings import ACCEPT_ENCODING, decode_body
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.urls.normalise import request_url, resolve
from crawler.urls.parts import site_of

MAX_REQUESTS = 500
MAX_AT_ONCE = 16
TOTAL_BODIES = 5
"""All of a page's subrequests together may be this many times the limit on one body."""

_NOT_SENT = ("host", "connection", "content-length", "if-", "proxy-", "sec-ch-")
Pause = Callable[[float], None]
"""Has the whole cluster leave a domain alone for so many seconds."""


class DomainSlots(Protocol):
    """The domains' slots, which the whole cluster shares."""

    def borrow(
        self, domain: str, *, concurrency: int, seconds: float, is_own: bool
    ) -> AbstractAsyncContextManager[Pause | None]:
        """Hold a slot for one request of up to `seconds`. It gives None if the domain is paused."""


class Refused(Exception):
    """The request is outside what a page may ask for."""


class Subrequests:
    def __init__(
        self, job: RenderJob, transport: httpx.AsyncBaseTransport, slots: DomainSlots, assets: AssetCache
    ) -> None:
        self._job, self._site = job, site_of(job.url)
        self._transport, self._slots, self._assets = transport, slots, assets
        # A request that hangs must fail while the page still has time to go on without it.
        self._seconds = job.timeout_seconds * 2 / 3
        self._at_once = asyncio.Semaphore(MAX_AT_ONCE)
        self._requests_left = MAX_REQUESTS
        self._bytes_left = TOTAL_BODIES * job.max_bytes
        self.failed_request: str | None = None
        self.was_throttled = False

    async def fetch(self, asked: dict[str, Any], *, is_asset: bool) -> Subresponse:
        """Answer a DevTools `Network.Request`. The browser follows a redirect by asking again."""
        self._requests_left -= 1
        url = resolve(asked["url"])
        if url is None or self._requests_left < 0:
            raise Refused
        url = request_url(url, "keep")
        send = partial(self._send, url, asked)
        if not is_asset or asked["method"] != "GET":
            return await send()
        # The answer may depend on whether the request is one with CORS.
        identity = repr((self._job.crawl_id, self._site.origin, asked["headers"].get("Origin"), url))
        return await self._assets.get(identity, send, self._seconds)

    async def _send(self, url: str, asked: dict[str, Any]) -> Subresponse:
        request, domain = self._request(url, asked), site_of(url).domain
        is_own = domain == self._site.domain
        self._spend(len(request.content), len(request.content))
        slot = self._slots.borrow(
            domain, concurrency=self._job.concurrency, seconds=self._seconds, is_own=is_own
        )
        try:
            async with self._at_once, slot as pause:
                if pause is None:
                    self._note_throttling(url, is_own)
                    raise Refused
                response, body = await self._exchange(request)
                if seconds := self._pause_asked(url, response):
                    self._note_throttling(url, is_own)
                    pause(seconds)
                elif response.status_code >= 500 and is_own:
                    self.failed_request = f"its request for {url[:200]} got HTTP {response.status_code}"
        except Refused:
            raise
        except BaseException:  # also the end of the page's time
            if is_own:
                self.failed_request = f"its request for {url[:200]} got no answer"
            raise
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in response.headers.raw]
        return Subresponse(response.status_code, headers, body)

    def _pause_asked(self, url: str, response: httpx.Response) -> float:
        """The seconds for which a response asks that its domain be left alone."""
        if response.status_code not in (429, 503):
            return 0
        seconds = Fetched(url, response.status_code, dict(response.headers), response).retry_after
        if response.status_code == 429:
            seconds = seconds or self._job.pause_seconds
        return min(seconds, limits.RETRY_AFTER_SECONDS)

    async def _exchange(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        async with asyncio.timeout(self._seconds):
            response = await self._transport.handle_async_request(request)
            try:
                return response, await self._read(response)
            finally:
                await response.aclose()

    def _note_throttling(self, url: str, is_own: bool) -> None:
        self.failed_request = f"the site asked for a pause instead of answering its request for {url[:200]}"
        self.was_throttled |= is_own

    def _request(self, url: str, asked: dict[str, Any]) -> httpx.Request:
        job, site = self._job, site_of(url)
        headers = {name.lower(): value for name, value in asked["headers"].items()}
        headers = {name: value for name, value in headers.items() if not name.startswith(_NOT_SENT)}
        headers |= {"user-agent": job.user_agent, "accept-encoding": ACCEPT_ENCODING}
        if site.origin == self._site.origin:
            secrets = {name.lower(): value for name, value in job.secret_headers.items()}
            if "cookie" in secrets and "cookie" in headers:
                secrets["cookie"] = cookies.merge(secrets["cookie"], headers["cookie"])
            headers |= secrets
        allow_private = job.allow_private or site.host == job.private_host
        return httpx.Request(
            asked["method"],
            url,
            headers=[(name.encode(), value.encode()) for name, value in headers.items()],
            content=b"".join(b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ())),
            extensions={EXTENSION: RequestContext(url, allow_private, job.proxy, lambda: None)},
        )

    async def _read(self, response: httpx.Response) -> bytes:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        raw = bytearray()
        async for chunk in response.stream:
            raw += chunk
            self._spend(len(chunk), len(raw))
        body = decode_body(bytes(raw), response.headers.get("content-encoding", ""), self._job.max_bytes)
        self._spend(len(body) - len(raw), len(body))
        return body

    def _spend(self, more: int, size: int) -> None:
        self._bytes_left -= more
        if self._bytes_left < 0 or size > self._job.max_bytes:
            raise Refused
