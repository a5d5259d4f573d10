"""What became of each URL of a recrawl. It is kept in Redis, so that it rolls back with the frontier."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgpack

from crawler.frontier import keys
from crawler.frontier.connection import Connection
from crawler.frontier.results import ResultStream

# These fields of the hash are not as long as a URL's hash.
_COMPLETE = "complete"
_BEFORE_CLOSING = "before_closing"
_PREVIOUS_ID = "previous_id"


class Fate(NamedTuple):
    """How a URL ended.

    - `stored`: as a page. `detail` tells the spelling of its URL.
    - `not_found`: with a 404.
    - `gone`: with another answer that says it is no page of this crawl.
    - `duplicate`: as a copy of the page whose URL has the hash in `detail`.
    - `moved`: with a redirect to the URL that has the hash in `detail`.
    - `unchecked`: without an answer that says what it is.
    """

    kind: Literal["stored", "not_found", "gone", "duplicate", "moved", "unchecked"]
    detail: bytes = b""


class NotedFate(NamedTuple):
    url_hash: bytes
    fate: bytes
    change: str

    @classmethod
    def of(cls, url_hash: bytes, fate: Fate, change: str = "") -> "NotedFate":
        return cls(url_hash, msgpack.packb(fate), change)


class Fates:
    """The fates of one recrawl, for one session of its sink."""

    def __init__(self, channel: Connection, results: ResultStream) -> None:
        self._channel, self._results = channel, results
        self._key = keys.of(results.name, "fates")
        self.are_complete = False
        """False for a recrawl whose first records were written by a release that noted no fates."""
        self.before_closing: bytes | None = None
        """While the store holds the closing records, its checkpoint from before them."""
        self.previous_id: bytes | None = None
        """The id of the folder that the records so far were compared with, if it has one."""

    async def load(self) -> None:
        """Call this before the session's first checkpoint."""
        if not self._results.checkpoint:
            await self.note([NotedFate(_COMPLETE.encode(), b"1", "")])
        complete, self.before_closing, self.previous_id = await self._channel.call(
            "HMGET", self._key, _COMPLETE, _BEFORE_CLOSING, _PREVIOUS_ID
        )
        self.are_complete = bool(complete)

    async def note_previous_id(self, folder_id: str) -> None:
        await self.note([NotedFate(_PREVIOUS_ID.encode(), folder_id.encode(), "")])

    async def has_any_page(self) -> bool:
        pages = await self._channel.call("HGET", keys.of(self._results.name, "stats"), "pages")
        return bool(pages != b"0")

    async def note(self, fates: Sequence[NotedFate]) -> None:
        await self._results.run_in_session("note_fates", fates=fates)

    async def of(self, url_hashes: Sequence[bytes]) -> list[Fate | None]:
        """None stands for a URL that has not ended."""
        rows = await self._channel.call("HMGET", self._key, *url_hashes) if url_hashes else []
        return [Fate(*msgpack.unpackb(row)) if row else None for row in rows]

    async def skip_rules(self, url_hashes: Sequence[bytes]) -> list[str]:
        """The rule that kept each URL out of the frontier, or an empty string."""
        skipped, fields = keys.of(self._results.name, "skipped"), [each[:8] for each in url_hashes]
        rules = await self._channel.call("HMGET", skipped, *fields) if fields else []
        return [rule.decode() if rule else "" for rule in rules]

    async def commit_closing(self, checkpoint: bytes, *, stale: int, removed: int) -> None:
        await self._set_closing(checkpoint, self._results.checkpoint, stale, removed)

    async def take_back_closing(self) -> None:
        """Go back to the checkpoint from before the closing records. The store must then be opened again."""
        assert self.before_closing is not None
        await self._set_closing(self.before_closing, None, 0, 0)

    async def _set_closing(self, checkpoint: bytes, before: bytes | None, stale: int, removed: int) -> None:
        await self._results.run_in_session(
            "set_closing", checkpoint=checkpoint, before=before, stale=stale, removed=removed
        )
        self._results.checkpoint, self.before_closing = checkpoint, before
