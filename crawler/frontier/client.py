"""The Redis frontier as one worker, or one `enqueue`, sees it."""

import os
import secrets
import time
from collections.abc import Sequence
from typing import Any

import orjson
import redis
import xxhash

from crawler.frontier.connection import Connection, RedisClient
from crawler.model.leases import LEASE_SECONDS, Claim, Demand, Lease, Pace, Receipt, Seed, Verdict
from crawler.model.reports import Report

_SAFE_SECONDS = LEASE_SECONDS * 0.9
_FULL_WAIT_MS = 1000
_ACCEPTED = Receipt()


def process_id() -> str:
    return f"{os.getpid()}-{secrets.token_hex(4)}"


def _lease(grant: Any, valid_until: float) -> Lease:
    """From a Grant of lua/lib/grants.lua."""
    kind, _, url = grant.lease_entry.rpartition(" ")
    return Lease(
        id=grant.lease_id,
        crawl=grant.lease_crawl_name,
        version=grant.version,
        epoch=grant.epoch,
        kind=kind or "page",
        url=url,
        target=grant.state_target,
        domain=grant.lease_domain_name,
        depth=grant.state_depth,
        lapses=grant.state_lapses,
        notes=grant.state_notes or {},
        verdict=grant.verdict and Verdict(grant.verdict.outcome, grant.verdict.reason),
        robots_digest=grant.origin_robots_digest,
        previous=grant.previous,
        session=grant.session,
        trusted=grant.origin_trusted,
        sends_credentials=grant.origin_sends_credentials,
        holds_token=grant.lease_delay > 0 or grant.lease_own_delay > 0,
        failing=grant.failing,
        pace=Pace(grant.pace_limiter_delay / 1000, grant.pace_limiter_concurrency),
        drainer=grant.drainer,
        party=grant.party,
        last_page=grant.last_page or None,
        needs_address=grant.origin_needs_address,
        recording=grant.recording,
        valid_until=valid_until,
    )


def _group(demand: Demand) -> str:
    """A name for the workers that serve the same crawls. Only they leave work for each other."""
    if demand.only_crawls is None and not demand.declined_versions:
        return ""
    served = [demand.only_crawls and sorted(demand.only_crawls), sorted(demand.declined_versions)]
    return ":" + xxhash.xxh3_64_hexdigest(orjson.dumps(served))


class RedisFrontier:
    """The default `Frontier`. A worker must `connect` before its first exchange and after any error."""

    def __init__(self, client: RedisClient, worker_id: str = "") -> None:
        self._client = client
        self.worker_id = worker_id or process_id()
        self._channel: Connection | None = None

    async def connect(self) -> None:
        """Start afresh, handing back whatever Redis thinks that this worker holds."""
        await self.aclose()
        self._channel = await self._client.channel()
        await self._client.hello(self._channel)
        await self.hand_back()

    async def hand_back(self) -> None:
        await self._client.run("abandon", worker_id=self.worker_id, crawl=None, crashed=False)

    async def aclose(self) -> None:
        if self._channel:
            await self._channel.aclose()

    async def add(self, crawl: str, seeds: Sequence[Seed]) -> int:
        """Returns how many of the seeds were new."""
        # One connection for all chunks: if Redis restarts and loses some, the caller hears of it.
        self._channel = self._channel or await self._client.channel()
        return int((await self._channel.run("add", crawl=crawl, seeds=seeds)).added)

    async def exchange(self, reports: Sequence[Report], demand: Demand) -> Claim:
        assert self._channel, "connect first"
        fields: dict[str, Any] = {
            "worker_id": self.worker_id,
            "random": secrets.randbits(48),
            "group": _group(demand),
            "reports": reports,
        }
        valid_until = time.monotonic() + _SAFE_SECONDS
        try:
            reply = await self._channel.run("exchange", demand=demand, **fields)
        except redis.OutOfMemoryError:  # finish what is in flight, and start nothing
            nothing = demand._replace(wanted=0)
            reply = await self._channel.run("exchange", even_if_full=True, demand=nothing, **fields)
            reply.wait_ms = _FULL_WAIT_MS
        receipts = [_ACCEPTED] * len(reports)
        for each in reply.receipts:
            receipts[each.report - 1] = Receipt(
                each.lease_lost, each.duplicate_of, each.must_wait, each.awaited
            )
        return Claim(
            receipts,
            [_lease(grant, valid_until) for grant in reply.grants],
            reply.wait_ms / 1000,
            reply.finished,
        )

    def renew(self, leases: Sequence[Lease]) -> list[bool]:
        valid_until = time.monotonic() + _SAFE_SECONDS
        live: list[bool] = self._client.run_blocking("renew", lease_ids=[each.id for each in leases]).live
        for lease, found in zip(leases, live, strict=True):
            lease.valid_until = valid_until if found else 0
        return live
