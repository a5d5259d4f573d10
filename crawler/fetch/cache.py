"""A private HTTP cache (RFC 9111). hishel's state machine decides what is fresh and what may be stored.

Its own transport and storage are not used: they write the request's headers, secrets included, to disk,
re-encode header bytes, and may send a second request on one token.
"""

import hashlib
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path

import hishel
import httpx

from crawler.errors import CrawlerError, printable
from crawler.fetch.cache_store import CacheFolder, Draft, Head, Stored
from crawler.fetch.codings import BadCoding, TooLarge, decode_body
from crawler.fetch.context import EXTENSION
from crawler.limits import CACHE_BYTES, MIB

# Entries are keyed by the credentials that fetched them, so each has one user, as in a private cache.
_OPTIONS = hishel.CacheOptions(shared=False, supported_methods=["GET"])
_CONDITIONS = {"if-none-match": "etag", "if-modified-since": "last-modified"}
_NOT_IN_KEY = frozenset({"user-agent", "cache-control", *_CONDITIONS})
_FOR_THE_ORIGIN = frozenset({"range", "if-range", "if-match", "if-unmodified-since"})
_SECRET = frozenset({"set-cookie", "set-cookie2", "authentication-info"})
_UNPACKED_BYTES = 32 * MIB
_ROBOTS_SECONDS = 24 * 3600  # whatever the site allows (RFC 9309, section 2.4)
_ONLY_ENTRY = uuid.UUID(int=0)

Fields = dict[str, list[str]]


class DiskCache:
    """A cache in a folder, which the processes of one machine can share."""

    def __init__(self, directory: Path, max_bytes: int = CACHE_BYTES) -> None:
        try:
            self._store = CacheFolder(Path(directory).absolute(), max_bytes)
        except OSError as error:
            raise CrawlerError(
                f"cannot keep a cache in {printable(directory)} ({error.strerror}): "
                "give `cache` a writable folder"
            ) from None

    def wrap(self, transport: httpx.AsyncBaseTransport) -> httpx.AsyncBaseTransport:
        return _CachingTransport(transport, self._store)


class _CachingTransport(httpx.AsyncBaseTransport):
    def __init__(self, inner: httpx.AsyncBaseTransport, store: CacheFolder) -> None:
        self._inner, self._store = inner, store

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        fields = _fields(request.headers)
        no_store = "no-store" in "".join(fields.get("cache-control", ())).lower()
        if request.method == "GET" and not no_store and _FOR_THE_ORIGIN.isdisjoint(fields):
            return await _Exchange(request, fields, self._inner, self._store).run()
        response = await self._inner.handle_async_request(request)
        if request.method not in ("GET", "HEAD", "OPTIONS") and response.status_code < 400:
            self._store.remove_all(_url_key(request))  # section 4.4
        return response

    async def aclose(self) -> None:
        await self._inner.aclose()


class _Exchange:
    """One GET. It sends at most one request."""

    def __init__(
        self, request: httpx.Request, fields: Fields, inner: httpx.AsyncBaseTransport, store: CacheFolder
    ):
        self._request, self._inner, self._store = request, inner, store
        self._name = _url_key(request) + _asker_key(request, fields)
        self._agent = _digest(fields.get("user-agent"))
        plain = {name: values for name, values in fields.items() if name not in _CONDITIONS}
        if request.url.path.endswith("/robots.txt"):
            plain.setdefault("cache-control", [f"max-age={_ROBOTS_SECONDS}"])
        self._asked = hishel.Request("GET", self._name, hishel.Headers(plain))

    async def run(self) -> httpx.Response:
        stored, response = self._store.open(self._name), None
        try:
            response = await self._answer(stored)
            return response
        finally:
            if stored and (response is None or response.stream is not stored):
                await stored.aclose()

    async def _answer(self, stored: Stored | None) -> httpx.Response:
        state = hishel.IdleClient(options=_OPTIONS).next(self._asked, self._entries(stored))
        if stored and isinstance(state, hishel.FromCache):
            return self._serve(stored, state.entry.response)
        if stored and isinstance(state, hishel.NeedRevalidation) and _has_validator(stored.head.headers):
            response = await self._inner.handle_async_request(self._conditional(stored.head.headers))
            if response.status_code == 304:
                await response.aclose()
                return self._serve(stored, self._freshen(stored, state, response))
        else:
            response = await self._inner.handle_async_request(self._request)
        if stored and not _is_transient(response.status_code):
            self._store.remove(self._name)
        return self._keep(response)

    def _entries(self, stored: Stored | None) -> list[hishel.Entry]:
        if stored is None:
            return []
        status, headers, agent = stored.head
        # Every other header that Vary can name is part of the key.
        if agent != self._agent and "user-agent" in "".join(headers.get("vary", ())).lower():
            return []
        return [hishel.Entry(_ONLY_ENTRY, self._asked, hishel.Response(status, hishel.Headers(headers)))]

    def _conditional(self, stored: Fields) -> httpx.Request:
        """The request with our validators in place of the caller's, so that a 304 speaks of our copy."""
        request = self._request
        headers = [pair for pair in request.headers.raw if pair[0].decode().lower() not in _CONDITIONS]
        headers += _raw({name: stored[field][:1] for name, field in _CONDITIONS.items() if field in stored})
        return httpx.Request("GET", request.url, headers=headers, extensions=request.extensions)

    def _freshen(
        self, stored: Stored, state: hishel.NeedRevalidation, news: httpx.Response
    ) -> hishel.Response:
        # Servers that compress often respell the ETag in a 304, which hishel would take for another entry's.
        fields = {
            name: values for name, values in _fields(news.headers).items() if name not in _CONDITIONS.values()
        }
        update = state.next(hishel.Response(304, hishel.Headers(fields)))
        assert isinstance(update, hishel.NeedToBeUpdated)
        fresh = update.updating_entries[0].response
        if draft := self._draft(fresh):
            with suppress(httpx.ReadError, OSError):
                for chunk in stored.chunks():
                    draft.add(chunk)
                draft.publish()
            draft.drop()
        else:
            self._store.remove(self._name)
        return fresh

    def _serve(self, stored: Stored, response: hishel.Response) -> httpx.Response:
        headers = httpx.Headers(_raw(_lists(response.headers)))
        if response.status_code == 200 and _caller_has(self._request.headers, headers):
            headers.pop("content-length", None)
            headers.pop("content-encoding", None)
            return httpx.Response(304, headers=headers, stream=httpx.ByteStream(b""))
        return httpx.Response(response.status_code, headers=headers, stream=stored)

    def _keep(self, response: httpx.Response) -> httpx.Response:
        fields = _fields(response.headers)
        # Without framing, a dropped connection looks like the end of the body (RFC 9112, section 6.3).
        framed = (
            "content-length" in fields or "transfer-encoding" in fields or response.http_version == "HTTP/2"
        )
        if framed and (draft := self._draft(hishel.Response(response.status_code, hishel.Headers(fields)))):
            body = _Saving(response, draft)
            return httpx.Response(
                response.status_code, headers=response.headers, stream=body, extensions=response.extensions
            )
        return response

    def _draft(self, response: hishel.Response) -> Draft | None:
        status, headers = response.status_code, response.headers
        if _is_transient(status) or "*" in headers.get("vary", ""):
            return None
        context = self._request.extensions.get(EXTENSION)
        if "set-cookie" in headers and (300 <= status < 400 or (context and context.keeps_cookies)):
            return None  # a later request may need the cookie
        if not (_has_validator(headers) or "cache-control" in headers or "expires" in headers):
            return None  # it could never be used
        state = hishel.CacheMiss(options=_OPTIONS, request=self._asked).next(response)
        if not isinstance(state, hishel.StoreAndUse):
            return None
        kept = {
            name: values for name, values in _lists(state.response.headers).items() if name not in _SECRET
        }
        kept.pop("age", None)  # hishel has folded it into Date
        return self._store.draft(self._name, Head(status, kept, self._agent))


class _Saving(httpx.AsyncByteStream):
    """Copies a body to the cache as the caller reads it. Only one that is read to its end is kept."""

    def __init__(self, response: httpx.Response, draft: Draft) -> None:
        self._response, self._draft = response, draft
        self._length = response.headers.get("content-length")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        assert isinstance(self._response.stream, httpx.AsyncByteStream)
        coding, packed = self._response.headers.get("content-encoding", ""), []
        async for chunk in self._response.stream:
            self._draft.add(chunk)
            if coding:
                packed.append(chunk)
            yield chunk
        if self._length in (None, str(self._draft.size)) and _unpacks(b"".join(packed), coding):
            self._draft.publish()

    async def aclose(self) -> None:
        if self._length == "0" and not self._draft.size:  # whole, though nobody read it
            self._draft.publish()
        self._draft.drop()
        await self._response.aclose()


def _unpacks(body: bytes, coding: str) -> bool:
    """A gateway can frame a cut stream properly. If it were kept, no retry could mend it."""
    try:
        decode_body(body, coding, _UNPACKED_BYTES)
    except (BadCoding, TooLarge):
        return False
    return True


def _is_transient(status: int) -> bool:
    """Whether a status says nothing lasting about the page. A retry must reach the site."""
    return status == 304 or (status >= 400 and status not in (404, 410))


def _has_validator(headers: Fields | hishel.Headers) -> bool:
    return "etag" in headers or "last-modified" in headers


def _caller_has(asked: httpx.Headers, stored: httpx.Headers) -> bool:
    """Whether the caller's own conditions call for a 304 (section 4.3.2)."""
    if tags := asked.get("if-none-match"):
        held = {tag.strip().removeprefix("W/") for tag in tags.split(",")}
        return "*" in held or ("etag" in stored and stored["etag"].removeprefix("W/") in held)
    try:
        return parsedate_to_datetime(asked["if-modified-since"]) >= parsedate_to_datetime(
            stored["last-modified"]
        )
    except (KeyError, ValueError, TypeError, OverflowError):
        return False


def _url_key(request: httpx.Request) -> str:
    context = request.extensions.get(EXTENSION)
    return _digest(context.url if context else str(request.url))


def _asker_key(request: httpx.Request, fields: Fields) -> str:
    """Any header may be an operator's secret, so all but a few count, and so does the route taken."""
    context = request.extensions.get(EXTENSION)
    route = (context.allow_private, context.proxy) if context else None
    return _digest((route, sorted(item for item in fields.items() if item[0] not in _NOT_IN_KEY)))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


def _fields(headers: httpx.Headers) -> Fields:
    """Headers as Latin-1, which gives every byte back."""
    fields: Fields = {}
    for name, value in headers.raw:
        fields.setdefault(name.decode("latin-1").lower(), []).append(value.decode("latin-1"))
    return fields


def _lists(headers: hishel.Headers) -> Fields:
    return {name: headers.get_list(name) or [] for name in headers}


def _raw(fields: Fields) -> list[tuple[bytes, bytes]]:
    return [(name.encode("latin-1"), value.encode("latin-1")) for name in fields for value in fields[name]]
