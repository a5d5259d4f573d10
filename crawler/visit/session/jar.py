"""One crawl's cookies: those of its file, of its sessions, and of an entry's redirect chain."""

import base64
import hashlib
import hmac
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import orjson

from crawler.fetch import cookies
from crawler.fetch.client import Fetched
from crawler.model.cookies import Cookie
from crawler.model.leases import Lease
from crawler.model.options import Options
from crawler.urls.parts import site_of
from crawler.visit.session.state import Session

_NONCE_BYTES = 12
_SESSIONS_KEPT = 256


class OpenedSession(NamedTuple):
    session: Session
    cookies: list[Cookie]
    is_readable: bool
    """Not if its cookies were sealed by another run, or under other credentials."""


class CookieJar:
    """Cookies go to Redis only sealed, since a private Redis writes its log into the output folder.

    `run_key` is known only to the processes of a run that has such a Redis. Otherwise it is empty.
    """

    def __init__(self, options: Options, run_key: str) -> None:
        credentials = [
            options.secret_headers(),
            options.cookies_file,
            options.login_url,
            options.login_fields,
        ]
        self._key = hashlib.sha256(orjson.dumps([run_key, credentials])).digest()
        self._from_file: dict[str, list[Cookie]] = {}
        for entry in (options.cookies_file or {}).get("cookies", ()):
            self._from_file.setdefault(_last_labels(entry["domain"]), []).append(Cookie(**entry))
        self.open = lru_cache(_SESSIONS_KEPT)(self._open)

    def header(self, lease: Lease, url: str) -> str:
        """The Cookie header for a request. A robots.txt is shared with other crawls, so it has no session."""
        if not (lease.session or lease.notes or self._from_file):
            return ""
        lasting = [] if lease.kind == "robots" else self.of_file(url) + self.open(lease.session).cookies
        return cookies.header(lasting + self.of_chain(lease.notes), url)

    def of_file(self, url: str) -> list[Cookie]:
        """The file's cookies that may belong to this URL's domain."""
        return self._from_file.get(_last_labels(site_of(url).host), [])

    def of_chain(self, notes: Mapping[str, Any]) -> list[Cookie]:
        """What the entry's redirects have set so far."""
        if "sealed_cookies" in notes:
            return [Cookie(*fields) for fields in self.unseal(notes["sealed_cookies"]) or ()]
        unsealed = notes.get("cookies", ())  # as format version 1 first kept them
        return [cookie for url, text in unsealed if (cookie := cookies.parse(url, text))]

    def after(self, lease: Lease, fetched: Fetched, by_script: Sequence[str] = ()) -> list[Cookie]:
        """The chain's cookies with those of this response."""
        texts = [*(value.decode(errors="replace") for value in fetched.values(b"set-cookie")), *by_script]
        new = [cookie for text in texts if (cookie := cookies.parse(fetched.url, text))]
        return cookies.newest(self.of_chain(lease.notes) + new)[-cookies.MOST_COOKIES :]

    def notes_of(self, chain: Sequence[Cookie]) -> dict[str, str]:
        return {"sealed_cookies": self.seal([tuple(cookie) for cookie in chain])} if chain else {}

    def for_session(self, kept: Iterable[Cookie]) -> dict[str, str]:
        """As `Session.cookies` holds them."""
        return {self._digest(cookie): self.seal(tuple(cookie)) for cookie in kept}

    def seal(self, value: Any) -> str:
        """A JSON value, encrypted."""
        nonce = os.urandom(_NONCE_BYTES)
        return base64.b64encode(nonce + self._cipher.encrypt(nonce, orjson.dumps(value), None)).decode()

    def unseal(self, sealed: str) -> Any:
        """None if it was sealed under another key."""
        from cryptography.exceptions import InvalidTag

        data = base64.b64decode(sealed)
        try:
            return orjson.loads(self._cipher.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None))
        except InvalidTag:
            return None

    def _open(self, row: bytes | None) -> OpenedSession:
        session = Session.read(row)
        unsealed = [self.unseal(sealed) for sealed in session.cookies.values()]
        readable = sorted((Cookie(*each) for each in unsealed if each), key=cookies.place_of)
        return OpenedSession(session, readable, all(unsealed))

    def _digest(self, cookie: Cookie) -> str:
        return hmac.digest(self._key, orjson.dumps(cookies.place_of(cookie)), "sha256")[:8].hex()

    @cached_property
    def _cipher(self) -> Any:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._key)


def _last_labels(host: str) -> str:
    """What a host and the domain of any cookie for it have in common."""
    return ".".join(host.lstrip(".").split(".")[-2:])
