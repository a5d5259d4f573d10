"""Plays the worker's part against the frontier, with no network."""

import asyncio

from crawler.frontier import keys, reports
from crawler.frontier.admin import Admin
from crawler.frontier.client import RedisFrontier
from crawler.frontier.status import crawl_status
from crawler.model.leases import Demand, Link
from crawler.model.options import Options
from crawler.model.records import Record
from crawler.runs.seeding import make_seed
from crawler.urls.normalise import key, twin_key
from crawler.urls.parts import site_of

QUICK = {"min_delay_seconds": 0, "ignore_robots": True, "scope": "any"}


def url_key(url):
    return key(url, "normalise")


def link(url, depth, **details):
    return Link(url, url_key(url), site_of(url).domain, depth, depth)._replace(**details)


def page(lease, *urls, body=None):
    """The reports for a stored page with these links."""
    final = lease.target or lease.url
    twin = twin_key(final, "normalise", (body or final).encode())
    record = Record("page", lease.url, {})
    return [
        *reports.links(lease, [link(url, lease.depth + 1) if isinstance(url, str) else url for url in urls]),
        reports.page(
            lease, record, key=url_key(lease.url), final_url=final, final_key=url_key(final), twin=twin
        ),
    ]


def discard(lease, outcome="http_error"):
    record, domain = Record("discard", lease.url, {}), site_of(lease.url).domain
    return [
        reports.discard(lease, record, key=url_key(lease.url), outcome=outcome, reason="why", domain=domain)
    ]


def hop(lease, target):
    return [reports.hop(lease, {}, target=target, domain=site_of(target).domain, key=url_key(lease.url))]


class Driver:
    def __init__(self, server):
        self.server, self.redis = server, server.redis
        self.admin, self.client = Admin(server), RedisFrontier(server)

    async def start(self, *seeds, name="c", account=None, **options):
        """Create the crawl, or change it."""
        given = options if await self.admin.find(name) else QUICK | options
        crawl, _ = await self.admin.configure(name, Options(**given), account=account)
        await self.client.add(name, [make_seed(seed, crawl.options, trusted=False) for seed in seeds])
        await self.admin.control(name, "seeded")

    async def claim(self, wanted=100):
        return (await self.client.exchange([], Demand(wanted, wanted, 0))).leases

    async def claim_soon(self, wanted=100):
        """Waits for as long as the frontier says, until there is a lease."""
        async with asyncio.timeout(20):
            while not (claim := await self.client.exchange([], Demand(wanted, wanted, 0))).leases:
                await asyncio.sleep(min(claim.wait_seconds, 0.05))
        return claim.leases

    async def commit(self, some_reports):
        """The answer to the last report."""
        return (await self.client.exchange(some_reports, Demand(0, 0, 0))).answers[-1]

    async def lapse(self, *leases):
        await self.redis.zadd(keys.PREFIX + "_expiries", {lease.token: 1 for lease in leases}, xx=True)
        await self.claim(0)

    async def status(self, name="c"):
        status = await crawl_status(self.server, name)
        assert status.discovered == status.queued + status.in_flight + status.pages + status.discarded
        return status

    async def records(self, name="c"):
        entries = await self.redis.xrange(keys.of(name, "results"))
        return [Record.unpack(fields[b"record"]) for _, fields in entries]
