"""The Redis frontier as one worker, or one `enqueue`, sees it."""

import os
import secrets
import time
from collections.abc import Sequence
from typing import Any

import orjson
import redis
import xxhash

from crawler.errors import NoSuchCrawl
from crawler.frontier.connection import Argument, Connection, RedisClient
from crawler.frontier.reports import encode, link_arguments
from crawler.model.leases import LEASE_SECONDS, Claim, Demand, Lease, Pace, Receipt, Seed, Verdict
from crawler.model.reports import Report

_SAFE_SECONDS = LEASE_SECONDS * 0.9


def process_id() -> str:
    return f"{os.getpid()}-{secrets.token_hex(4)}"


def _lease(row: Sequence[bytes], valid_until: float) -> Lease:
    token, crawl, version, epoch, domain, depth, lapses, flags, robots, slow, cap, target = (
        row[0].decode().split(" ")
    )
    kind: Any
    outcome: Any
    outcome, _, reason = row[3].decode().partition(" ")
    kind, _, url = row[1].decode().rpartition(" ")
    return Lease(
        id=token,
        crawl=crawl,
        version=version,
        epoch=int(epoch),
        kind=kind or "page",
        url=url,
        target=target,
        domain=domain,
        depth=int(depth),
        lapses=int(lapses),
        notes=orjson.loads(row[2]) if row[2] else {},
        verdict=Verdict(outcome, reason) if outcome else None,
        robots_digest=None if robots == "-" else robots,
        previous=orjson.loads(row[4]) if row[4] else None,
        trusted="t" in flags,
        sends_credentials="h" in flags,
        holds_token="p" in flags,
        failing="f" in flags,
        pace=Pace(int(slow) / 1000, int(cap)),
        valid_until=valid_until,
    )


class RedisFrontier:
    """The default `Frontier`. A worker must `connect` before its first exchange and after any error."""

    def __init__(self, server: RedisClient, worker_id: str = "") -> None:
        self._server = server
        self.worker_id = worker_id or process_id()
        self._channel: Connection | None = None

    async def connect(self) -> None:
        """Start afresh, handing back whatever Redis thinks that this worker holds."""
        await self.aclose()
        self._channel = await self._server.channel()
        await self._server.hello()
        await self.hand_back()

    async def hand_back(self) -> None:
        await self._server.run("abandon", "worker", self.worker_id, 0)

    async def aclose(self) -> None:
        if self._channel:
            await self._channel.aclose()

    async def add(self, crawl: str, seeds: Sequence[Seed]) -> int:
        arguments: list[Argument] = [crawl]
        for link, scope_key, host, home, remember, earlier in seeds:
            arguments += link_arguments(link)
            arguments += (f"{scope_key} {host} {home} {'r' * remember}", earlier)
        # One connection for all chunks: if Redis restarts and loses some, the caller hears of it.
        self._channel = self._channel or await self._server.channel()
        added: int = await self._channel.run("add", *arguments)
        if added < 0:
            raise NoSuchCrawl(f"crawl {crawl} was deleted while its seeds were being added")
        return added

    async def exchange(self, reports: Sequence[Report], demand: Demand) -> Claim:
        assert self._channel, "connect first"
        arguments: list[Argument] = []
        for report in reports:
            kind, *own = encode(report)
            arguments += (f"{kind!s} {report.lease.id} {report.lease.sent:d}", *own)
        caller = (self.worker_id, secrets.randbits(48))
        only = "*" if demand.only_crawls is None else " ".join(sorted(demand.only_crawls))
        declined = " ".join(sorted(demand.declined_versions))
        group = (
            ""
            if (only, declined) == ("*", "")
            else ":" + xxhash.xxh3_64_hexdigest(f"{only},{declined}".encode())
        )
        arguments[:0] = (only, declined, group)
        valid_until = time.monotonic() + _SAFE_SECONDS
        try:
            reply = await self._channel.run("exchange", *caller, *demand[:3], *arguments)
        except redis.OutOfMemoryError:  # finish what is in flight, and start nothing
            reply = await self._channel.run("exchange", *caller, 0, 0, 0, *arguments, even_if_full=True)
            reply[2] = 1000
        answers, rows, wait_ms, finished = reply
        return Claim(
            [Receipt(answer == 0, answer.decode() if answer else None) for answer in answers],
            [_lease(rows[at : at + 5], valid_until) for at in range(0, len(rows), 5)],
            wait_ms / 1000,
            bool(finished),
        )

    def renew(self, leases: Sequence[Lease]) -> list[bool]:
        valid_until = time.monotonic() + _SAFE_SECONDS
        live = [bool(found) for found in self._server.run_blocking("renew", *(x.id for x in leases))]
        for lease, found in zip(leases, live, strict=True):
            lease.valid_until = valid_until if found else 0
        return live
