"""A crawl's results stream, as its sink sees it."""

import secrets
from dataclasses import dataclass
from typing import Self

from crawler.errors import NoSuchCrawl
from crawler.frontier import keys
from crawler.frontier.connection import Connection
from crawler.model.options import Options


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
    checkpoint: bytes
    _channel: Connection
    _session: str
    _read_to: bytes = b"0"

    @classmethod
    async def attach(cls, channel: Connection, name: str) -> Self:
        session = secrets.token_hex(8)
        reply = await channel.run("attach", name, session)
        if reply is None:
            raise NoSuchCrawl(f"crawl {name} is no longer in Redis")
        crawl_id, options, checkpoint, since, plugins = reply
        folder = since.decode(errors="surrogateescape") or None
        return cls(
            name,
            crawl_id.decode(),
            Options.from_stored(options),
            folder,
            tuple(plugins.decode().split()),
            checkpoint,
            channel,
            session,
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
        arguments = (self.name, self._session, self.checkpoint, checkpoint, last_id, size)
        if not await self._channel.run("checkpoint", *arguments):
            raise SessionOver("the crawl's checkpoint changed in Redis")
        self.checkpoint = checkpoint

    async def drained(self, *, closed: bool = False) -> bool:
        """Whether the crawl has ended with nothing left to write."""
        answer = await self._channel.run("drained", self.name, self._session, int(closed))
        if answer < 0:
            raise SessionOver("another sink started on the crawl, or it was deleted")
        return bool(answer)

    async def has_ended(self) -> bool:
        status = await self._channel.call("HGET", keys.of(self.name, "stats"), "status")
        return status not in (b"pending", b"running")


Results = ResultStream
