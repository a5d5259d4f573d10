"""One request through the transport stack, with a deadline for the whole response and a cap on its size."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

import httpx

from crawler.fetch import codings
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.fetch.deadline import Deadline
from crawler.fetch.downloads import Download
from crawler.fetch.faults import LocalFault
from crawler.fetch.guard import PrivateAddress
from crawler.model.records import Outcome
from crawler.urls.normalise import resolve


class Preview(NamedTuple):
    """A look at the first `size` bytes of a longer body, which decides whether the rest is downloaded."""

    size: int
    is_wanted: Callable[[bytes], bool]


class Allowance(NamedTuple):
    """How much of a body to take."""

    max_bytes: int
    whole: bool
    """Whether the body is only of use whole. If not, a longer one is cut at `max_bytes`."""
    preview: Preview | None = None


UNWANTED_BODY = Allowance(128 * 1024, whole=False)
"""The allowance for a body that will not be kept: enough to recognise it, or to reuse the connection."""
_UNWANTED_BODY_SECONDS = 2
_ASCII = bytes(range(0x20, 0x7F))
_NO_BODY = httpx.ByteStream(b"")
_NO_URL = httpx.URL()


class FetchError(Exception):
    def __init__(
        self, outcome: Outcome, reason: str, *, unreached: bool = False, local: bool = False
    ) -> None:
        super().__init__(reason)
        self.outcome: Outcome = outcome
        self.reason = reason
        self.unreached = unreached
        """No connection could be made at all."""
        self.local = local
        """The fault may be on our side: the resolver, the route, the proxy, or a lack of descriptors."""


@dataclass(slots=True)
class Fetched:
    url: str
    status: int
    headers: dict[str, str]
    """Lower-case names, repeated fields joined, and no Set-Cookie."""
    response: httpx.Response
    raw: bytes = b""
    """The body as received, still content-encoded."""
    body: bytes = b""
    fetched_at: str | None = None
    """As output files write it. It is set only if the response was kept for later."""

    def values(self, name: bytes) -> list[bytes]:
        return [value for field, value in self.response.headers.raw if field.lower() == name]

    @property
    def sets_cookies(self) -> bool:
        return bool(self.values(b"set-cookie"))

    @property
    def location(self) -> str | None:
        """Where a redirect points, as written. Bytes beyond ASCII are escaped, as browsers do."""
        if self.status not in (301, 302, 303, 307, 308) or "location" not in self.headers:
            return None
        return quote(self.values(b"location")[0], safe=_ASCII)

    @property
    def target(self) -> str | None:
        """The http(s) URL that a redirect leads to."""
        return resolve(self.location or "", self.url)

    @property
    def retry_after(self) -> float:
        """Seconds that the site asks for (RFC 9110, section 10.2.3). A date is read on the site's clock."""
        now = _http_date(self.headers.get("date", "")) or datetime.now(UTC)
        # A server and its proxy may each add one.
        return max([0, *(_seconds(value.decode("latin-1"), now) for value in self.values(b"retry-after"))])


def _seconds(retry_after: str, now: datetime) -> float:
    if retry_after.isascii() and retry_after.strip().replace(".", "", 1).isdigit():
        return float(retry_after)
    until = _http_date(retry_after)
    return (until - now).total_seconds() if until else 0


def _http_date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _header_map(raw: list[tuple[bytes, bytes]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for field, value in raw:
        name, text = field.decode("latin-1").lower(), value.decode("latin-1")
        headers[name] = f"{headers[name]}, {text}" if name in headers else text
    headers.pop("set-cookie", None)
    headers.pop("set-cookie2", None)
    return headers


class _Get(httpx.Request):
    """A GET whose `url` is parsed only if a transport reads it. Parsing is slow, and ours has no need."""

    def __init__(self, context: RequestContext, headers: dict[str, str]) -> None:
        headers = {"host": context.url.split("/", 3)[2], **headers}
        fields = [(name.encode(), value.encode()) for name, value in headers.items()]
        super().__init__("GET", _NO_URL, headers=fields, stream=_NO_BODY, extensions={EXTENSION: context})
        del self.url

    @cached_property
    def url(self) -> httpx.URL:  # type: ignore[override]
        return httpx.URL(self.extensions[EXTENSION].url)


def _too_large(limit: int) -> FetchError:
    return FetchError("too_large", f"the body is over the limit of {limit} bytes")


def _start_of(raw: bytes, coding: str, size: int) -> bytes:
    """The first `size` bytes of a body that has begun with `raw`. Empty if they cannot be decoded yet."""
    try:
        return codings.decode_body(raw, coding, size)
    except codings.TooLarge as error:
        return error.head
    except codings.BadCoding:
        return b""


async def _read(fetched: Fetched, allowance: Allowance, deadline: Deadline | None = None) -> None:
    """Fill in the body, as far as the allowance goes."""
    limit, whole, preview = allowance
    length = fetched.headers.get("content-length", "")
    coding = fetched.headers.get("content-encoding", "")
    is_too_long = whole and length.isascii() and length.isdigit() and float(length) > limit and not coding
    if is_too_long and not preview:
        raise _too_large(limit)
    chunks, size = [], 0
    raw_limit = limit + 1024 if coding else limit  # compressing can add a little
    async for chunk in fetched.response.stream:  # type: ignore[union-attr]
        chunks.append(chunk)
        size += len(chunk)
        if preview and size >= preview.size:
            start = _start_of(b"".join(chunks), coding, preview.size)
            if start and not preview.is_wanted(start):
                fetched.body = start
                return
            if is_too_long:
                raise _too_large(limit)
            preview = None
        if size > raw_limit:
            if whole:
                raise _too_large(limit)
            break
        if deadline:
            await deadline.make_room(size)
    fetched.raw = fetched.body = b"".join(chunks)
    try:
        fetched.body = codings.decode_body(fetched.raw, coding, limit) if coding else fetched.raw[:limit]
    except codings.TooLarge as error:
        if whole:
            raise _too_large(limit) from None
        fetched.body = error.head
    except codings.BadCoding as error:
        if whole or size <= raw_limit:
            raise FetchError("connection_error", f"the body cannot be decoded: {error}") from None
        fetched.body = b""


async def _read_unwanted(fetched: Fetched, seconds: float) -> None:
    """The head has settled the outcome, so a body that breaks off or never ends does not change it."""
    with contextlib.suppress(TimeoutError, httpx.TransportError, FetchError):
        async with asyncio.timeout(seconds):
            await _read(fetched, UNWANTED_BODY)


async def fetch(
    transport: httpx.AsyncBaseTransport,
    context: RequestContext,
    headers: dict[str, str],
    *,
    timeout: float,
    allowance: Callable[[Fetched], Allowance],
    download: Download | None = None,
    body: bytes | None = None,
) -> Fetched:
    """GET `context.url`, or POST `body` to it, or raise FetchError.

    `allowance` sees the response's head, and says how much of the body to take. With `download`, the
    body is read as the worker has room for it, and the worker's own delays are not held against the site.
    """
    try:
        request: httpx.Request = _Get(context, headers)
        if body is not None:
            request = httpx.Request(
                "POST", context.url, headers=request.headers, content=body, extensions=request.extensions
            )
        async with asyncio.timeout(None) as expiry:
            deadline, response = Deadline(expiry, timeout, download), None
            try:
                response = await transport.handle_async_request(request)
                fetched = Fetched(
                    context.url, response.status_code, _header_map(response.headers.raw), response
                )
                allowed = allowance(fetched)
                if allowed is UNWANTED_BODY and fetched.status != 304:  # which has no body to wait for
                    deadline.cancel()
                    await _read_unwanted(fetched, min(timeout, _UNWANTED_BODY_SECONDS))
                else:
                    await _read(fetched, allowed, deadline)
            finally:
                deadline.cancel()
                if response is not None:
                    await response.stream.aclose()  # type: ignore[union-attr]
    except (TimeoutError, httpx.TimeoutException):
        if context.waiting_for:
            reason = f"{context.waiting_for} did not answer within {timeout:g} s"
            raise FetchError("timeout", reason, unreached=True, local=not context.waits_for_site) from None
        raise FetchError("timeout", f"no complete response within {timeout:g} s") from None
    except PrivateAddress as error:
        raise FetchError("private_address", str(error)) from None
    except (httpx.TransportError, httpx.InvalidURL, UnicodeError) as error:
        unreached = isinstance(error, httpx.ConnectError | httpx.ProxyError)
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        local = isinstance(error, LocalFault)
        raise FetchError("connection_error", reason, unreached=unreached, local=local) from None
    return fetched
