"""Plays the worker's part against the frontier, with no network."""

import asyncio

import pytest

from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.client import RedisFrontier
from crawler.frontier.status import crawl_status
from crawler.model import reports
from crawler.model.leases import Demand, Link, Receipt, Verdict
from crawler.model.options import Options
from crawler.model.records import Record
from crawler.seeds.making import make_seed
from crawler.urls.normalise import key, twin_key
from crawler.urls.parts import site_of

QUICK = {"min_delay_seconds": 0, "ignore_robots": True, "scope": "any"}
# For tests that take thousands of steps, which are slow on fakeredis.
on_real_redis_only = pytest.mark.parametrize("frontier", ["redis-server"], indirect=True)

STORED, LOST = Receipt(), Receipt(lease_lost=True)


def hash_of(url):
    return key(url, "normalise")


def link(url, depth, **details):
    return Link(url, hash_of(url), site_of(url).domain, depth, depth)._replace(**details)


def page(lease, *urls, body=None):
    """The reports for a stored page with these links. They do not wait for earlier leases."""
    lease.keeps_order = False
    final = lease.target or lease.url
    links = [link(url, lease.depth + 1) if isinstance(url, str) else url for url in urls]
    fetched = reports.PageFetched(
        lease,
        packed_record=Record("page", lease.url, {}).pack(),
        url_hash=hash_of(lease.url),
        final_url=final,
        final_hash=hash_of(final),
        twin_hash=twin_key(final, "normalise", (body or final).encode()),
    )
    return [reports.LinksFound(lease, links), fetched] if links else [fetched]


def discard(lease, outcome="http_error"):
    lease.keeps_order = False
    discarded = reports.Discarded(
        lease,
        packed_record=Record("discard", lease.url, {}).pack(),
        url_hash=hash_of(lease.url),
        outcome=outcome,
        reason="why",
        domain=site_of(lease.url).domain,
    )
    return [discarded]


def hop(lease, target):
    lease.keeps_order, domain = False, site_of(target).domain
    return [reports.Redirected(lease, notes={}, target=target, domain=domain, url_hash=hash_of(lease.url))]


def retry(lease, wait_seconds=0, **notes):
    return [reports.Postponed(lease, notes=notes, wait_seconds=wait_seconds)]


def checked(lease, robots_txt=None, **details):
    """The end of a robots.txt fetch or of a probe."""
    return [reports.OriginChecked(lease, domain=lease.domain, robots_txt=robots_txt, **details)]


def given_up(lease, origin, outcome="timeout", reason="silent"):
    return [reports.OriginGivenUp(lease, origin=origin, verdict=Verdict(outcome, reason))]


class Driver:
    def __init__(self, server):
        self.server, self.redis = server, server.redis
        self.admin, self.client = Admin(server), RedisFrontier(server)

    async def start(self, *seeds, name="c", account=None, reserved=None, **options):
        """Create the crawl, or change it."""
        given = options if await self.admin.find(name) else QUICK | options
        crawl, _ = await self.admin.configure(name, Options(**given), account=account, reserved=reserved)
        await self.client.add(name, [make_seed(seed, crawl.options, trusted=False) for seed in seeds])
        await self.admin.control(name, "seeded")

    async def claim(self, wanted=100, **whose):
        return (await self.client.exchange([], Demand(wanted, wanted, 0, **whose))).leases

    async def claim_soon(self, wanted=100, **whose):
        """Waits for as long as the frontier says, until there is a lease."""
        async with asyncio.timeout(20):
            while not (claim := await self.client.exchange([], Demand(wanted, wanted, 0, **whose))).leases:
                await asyncio.sleep(min(claim.wait_seconds, 0.05))
        return claim.leases

    async def commit(self, some_reports):
        """The receipt for the last report."""
        return (await self.client.exchange(some_reports, Demand(0, 0, 0))).receipts[-1]

    async def lapse(self, *leases):
        await self.redis.zadd(keys.EXPIRIES, {lease.id: 1 for lease in leases}, xx=True)
        await self.claim(0)

    async def status(self, name="c"):
        status = await crawl_status(self.server, name)
        assert status.discovered == status.queued + status.in_flight + status.pages + status.discarded
        return status

    async def records(self, name="c"):
        entries = await self.redis.xrange(keys.of(name, "results"))
        return [Record.unpack(fields[b"record"]) for _, fields in entries]
