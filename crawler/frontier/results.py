"""A crawl's results stream, as its sink sees it."""

import secrets
from dataclasses import dataclass
from typing import Any, Self

from crawler.errors import NoSuchCrawl
from crawler.frontier import keys
from crawler.frontier.connection import Connection
from crawler.frontier.stored import StoredCrawl
from crawler.model.options import SECRET, Options, tagged


class SessionOver(OSError):
    """Redis no longer agrees with this sink about the crawl, so the sink must start up again."""


@dataclass(slots=True)
class ResultStream:
    """One session of a sink on one crawl. After any error it is dead, and a new one must be attached."""

    name: str
    crawl_id: str
    options: Options
    since: str | None
    plugins: tuple[str, ...]
    """The crawl's plug-ins, as module:name."""
    secrets: tuple[str, ...]
    """The names of the secret options that it uses."""
    checkpoint: bytes
    _channel: Connection
    _session: str
    _read_to: bytes = b"0"

    @classmethod
    async def attach(cls, channel: Connection, name: str) -> Self:
        session = secrets.token_hex(8)
        reply = await channel.run("attach", crawl=name, session=session)
        crawl = StoredCrawl.read(name, reply.settings, reply.options)
        options = crawl.options
        used = tuple(
            each for each in sorted(tagged(SECRET)) if each in crawl.withheld or getattr(options, each)
        )
        return cls(
            name, crawl.id, options, crawl.since, crawl.plugins, used, reply.checkpoint, channel, session
        )

    async def read(self, count: int, wait_seconds: float = 0) -> list[tuple[bytes, bytes]]:
        """The next records as (id, packed record), waiting a while if there are none."""
        block = ("BLOCK", round(wait_seconds * 1000)) if wait_seconds else ()
        stream = keys.of(self.name, "results")
        reply = await self._channel.call("XREAD", "COUNT", count, *block, "STREAMS", stream, self._read_to)
        entries = [(entry_id, fields[1]) for entry_id, fields in reply[0][1]] if reply else []
        if entries:
            self._read_to = entries[-1][0]
        return entries

    async def commit(self, checkpoint: bytes, last_id: bytes = b"", size: int = 0) -> None:
        """Keep the store's checkpoint and trim the records that it covers, in one step."""
        try:
            reply = await self._channel.run(
                "checkpoint",
                crawl=self.name,
                session=self._session,
                replaces=self.checkpoint,
                checkpoint=checkpoint,
                last_id=last_id,
                size=size,
            )
        except NoSuchCrawl:
            raise SessionOver("the crawl was deleted") from None
        if not reply.accepted:
            raise SessionOver("the crawl's checkpoint changed in Redis")
        self.checkpoint = checkpoint

    async def drained(self, *, closed: bool = False) -> bool:
        """Whether the crawl has ended with nothing left to write."""
        reply = await self._channel.run("drained", crawl=self.name, session=self._session, closed=closed)
        if reply.session_over:
            raise SessionOver("another sink started on the crawl, or it was deleted")
        return bool(reply.drained)

    async def run_in_session(self, script: str, **arguments: Any) -> None:
        """Run a script that only the crawl's present sink may run."""
        reply = await self._channel.run(script, crawl=self.name, session=self._session, **arguments)
        if reply.session_over:
            raise SessionOver("another sink started on the crawl")

    async def has_ended(self) -> bool:
        status = await self._channel.call("HGET", keys.of(self.name, "stats"), "status")
        return status not in (b"pending", b"running")
