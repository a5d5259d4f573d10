"""What a site and a browser answered to a prefetch, which the page's own visit is given in their place."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import httpx
import zstandard

from crawler.browser.rendering import Rendered
from crawler.fetch.client import Fetched
from crawler.model.records import timestamp
from crawler.visit.failure import Failure
from crawler.visit.job_client import pack_job, unpack_job
from crawler.visit.session.jar import CookieJar


class NotRecorded(Exception):
    """The recording does not fit the visit, so the page must be requested after all."""


@dataclass(slots=True)
class Recording:
    """A new recording takes the real steps and keeps their results. An unpacked one gives them again."""

    terms: list[Any]
    """What the answers depend on, besides the URL."""
    is_replay: bool = False
    answer: Fetched | Failure | None = field(default=None, repr=False)
    rendered: Rendered | None = None

    async def response(self, request: Callable[[], Awaitable[Fetched]]) -> Fetched:
        if not self.is_replay:
            try:
                self.answer = await request()
                self.answer.fetched_at = timestamp()
            except Failure as failure:
                self.answer = failure
        if isinstance(self.answer, Fetched):
            return self.answer
        raise self.answer or NotRecorded

    async def rendering(self, render: Callable[[], Awaitable[Rendered]]) -> Rendered:
        if not self.is_replay:
            self.rendered = await render()
        if self.rendered is None:
            raise NotRecorded
        return self.rendered

    def pack(self, jar: CookieJar) -> bytes | None:
        """None if the site gave no answer of its own. Cookies go to Redis only sealed."""
        fields: dict[str, Any] = {"terms": self.terms}
        if isinstance(self.answer, Fetched):
            fields["response"] = _response_fields(self.answer, jar)
        elif self.answer and not self.answer.local:
            fields["failure"] = vars(self.answer)
        else:
            return None
        if self.rendered:
            fields["rendered"] = asdict(self.rendered) | {"cookies": _seal(self.rendered.cookies, jar)}
        return zstandard.compress(pack_job(fields), level=1)

    @classmethod
    def unpack(cls, packed: bytes, terms: list[Any], jar: CookieJar) -> Self:
        """Raises NotRecorded if it was made on other terms, or its cookies were sealed by another run."""
        fields = unpack_job(zstandard.decompress(packed))
        if fields["terms"] != terms:
            raise NotRecorded
        answer = _response(fields["response"], jar) if "response" in fields else Failure(**fields["failure"])
        recording = cls(terms, is_replay=True, answer=answer)
        if rendered := fields.get("rendered"):
            recording.rendered = Rendered(**rendered | {"cookies": _unseal(rendered["cookies"], jar)})
        return recording


def _seal(cookies: dict[str, str], jar: CookieJar) -> str | None:
    return jar.seal(cookies) if cookies else None


def _unseal(sealed: str | None, jar: CookieJar) -> dict[str, str]:
    cookies: dict[str, str] | None = jar.unseal(sealed) if sealed else {}
    if cookies is None:
        raise NotRecorded
    return cookies


def _response_fields(fetched: Fetched, jar: CookieJar) -> dict[str, Any]:
    response, lines, cookies = fetched.response, [], {}
    for place, (name, value) in enumerate(response.headers.raw):
        is_cookie = name.lower().startswith(b"set-cookie")
        if is_cookie:
            cookies[str(place)] = value.decode("latin-1")
        lines.append((name, b"" if is_cookie else value))
    return {
        "url": fetched.url,
        "status": fetched.status,
        "headers": fetched.headers,
        "header_lines": lines,
        "cookies": _seal(cookies, jar),
        "http_version": response.http_version,
        "reason": response.reason_phrase,
        "raw": None if fetched.raw is fetched.body else fetched.raw,
        "body": fetched.body,
        "fetched_at": fetched.fetched_at,
    }


def _response(fields: dict[str, Any], jar: CookieJar) -> Fetched:
    lines = [(name, value) for name, value in fields["header_lines"]]
    for place, cookie in _unseal(fields["cookies"], jar).items():
        lines[int(place)] = lines[int(place)][0], cookie.encode("latin-1")
    response = httpx.Response(
        fields["status"],
        headers=lines,
        stream=httpx.ByteStream(b""),
        extensions={
            "http_version": fields["http_version"].encode(),
            "reason_phrase": fields["reason"].encode(),
        },
    )
    raw = fields["body"] if fields["raw"] is None else fields["raw"]
    return Fetched(
        fields["url"],
        fields["status"],
        fields["headers"],
        response,
        raw,
        fields["body"],
        fields["fetched_at"],
    )
