"""Makes a rendered page's requests for it, through the crawler's own transport."""

import asyncio
from base64 import b64decode
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import httpx

from crawler.browser.rendering import RenderJob
from crawler.fetch import cookies
from crawler.fetch.codings import ACCEPT_ENCODING, decode_body
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.urls.normalise import request_url, resolve
from crawler.urls.parts import site_of

MAX_REQUESTS = 500
MAX_AT_ONCE = 16
TOTAL_BODIES = 5
"""All of a page's subrequests together may be this many times the limit on one body."""

Slots = WeakValueDictionary[tuple[str, int], asyncio.Semaphore]
"""By domain and concurrency. Renders share them, so two pages of a site do not double its load."""

_NOT_SENT = ("host", "connection", "content-length", "if-", "proxy-", "sec-ch-")


class Subresponse(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class Refused(Exception):
    """The request is outside what a page may ask for."""


class Subrequests:
    def __init__(self, job: RenderJob, transport: httpx.AsyncBaseTransport, slots: Slots) -> None:
        self._job = job
        self._transport = transport
        self._slots = slots
        self._at_once = asyncio.Semaphore(MAX_AT_ONCE)
        self._requests_left = MAX_REQUESTS
        self._bytes_left = TOTAL_BODIES * job.max_bytes

    async def fetch(self, asked: dict[str, Any]) -> Subresponse:
        """Answer a DevTools `Network.Request`. The browser follows a redirect by asking again."""
        self._requests_left -= 1
        url = resolve(asked["url"])
        if url is None or self._requests_left < 0:
            raise Refused
        request = self._request(request_url(url, "keep"), asked)
        concurrency = self._job.concurrency
        slot = self._slots.setdefault((site_of(url).domain, concurrency), asyncio.Semaphore(concurrency))
        # A request that hangs must fail while the page still has time to go on without it.
        async with slot, self._at_once, asyncio.timeout(self._job.timeout_seconds * 2 / 3):
            self._spend(len(request.content), len(request.content))
            response = await self._transport.handle_async_request(request)
            try:
                body = await self._read(response)
            finally:
                await response.aclose()
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in response.headers.raw]
        return Subresponse(response.status_code, headers, body)

    def _request(self, url: str, asked: dict[str, Any]) -> httpx.Request:
        job, site = self._job, site_of(url)
        headers = {name.lower(): value for name, value in asked["headers"].items()}
        headers = {name: value for name, value in headers.items() if not name.startswith(_NOT_SENT)}
        headers |= {"user-agent": job.user_agent, "accept-encoding": ACCEPT_ENCODING}
        if site.origin == site_of(job.url).origin:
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
