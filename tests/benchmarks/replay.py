"""Recording what real workers commit, and playing it to Redis again at a fraction of their cost."""

import asyncio
import contextlib
import os
import pickle
import zlib
from collections import defaultdict
from pathlib import Path

from crawler.frontier.client import RedisFrontier
from crawler.frontier.connection import RedisClient
from crawler.frontier.results import ResultStream
from crawler.model.leases import Demand
from crawler.model.reports import Discarded, Ending, LinksFound, PageFetched, Postponed, RequestSent
from crawler.plugins.builtin import FrontierWrapper
from crawler.tasks import background, task_group

BATCH = 32
"""The most leases that a player claims at once."""
_PLAYERS = 12
_RECORDS_A_READ = 256


def _entry(lease):
    return lease.kind, lease.url, lease.target


class Recorder(FrontierWrapper):
    """A plug-in that keeps each commit in a file in the worker's folder."""

    def commit(self, lease, reports):
        with Path(f"commits-{os.getpid()}").open("ab") as file:
            pickle.dump(list(reports), file)
        super().commit(lease, reports)


def load(folder):
    """Each entry's reports. Of a page that was refused as a copy and then discarded, the discard is kept."""
    recording = defaultdict(list)
    for path in folder.glob("commits-*"):
        with path.open("rb") as file:
            while file.peek():
                reports = pickle.load(file)
                earlier = recording[_entry(reports[0].lease)]
                earlier[:] = [report for report in earlier if not isinstance(report, Ending)] + reports
    return dict(recording)


def spread(recording, ways):
    """Make each site count as several domains from now on. A few tokens cannot keep Redis busy."""
    for reports in recording.values():
        for report in reports:
            if isinstance(report, LinksFound):
                report.links = [
                    link._replace(domain=f"{zlib.crc32(link.url_hash) % ways}-{link.domain}")
                    for link in report.links
                ]


def packed_pages(recording):
    return [
        reports[-1].packed_record for reports in recording.values() if isinstance(reports[-1], PageFetched)
    ]


def _reports_for(lease, recording):
    lease.sent = True
    if lease.kind == "prefetch":  # only on a machine so busy that a domain stalls
        return [Postponed(lease, notes={}, wait_seconds=0)]
    reports = recording[_entry(lease)]
    for report in reports:
        report.lease = lease
    return reports


def _as_duplicate(page):
    """The order of a replay differs a little, and with it which of two copies comes second."""
    same = {"packed_record": page.packed_record, "url_hash": page.url_hash, "domain": page.lease.domain}
    return Discarded(page.lease, outcome="duplicate", reason="a copy", **same)


async def _play(server, recording):
    """As a worker whose every response is there at once."""
    frontier, batch, in_flight = RedisFrontier(server), [], []
    await frontier.connect()
    while True:
        claim = await frontier.exchange(batch, Demand(BATCH, BATCH, held=BATCH))
        answered = list(zip(batch, claim.receipts, strict=True))
        batch = [report for report, receipt in answered if receipt.must_wait]
        batch += [_as_duplicate(report) for report, receipt in answered if receipt.duplicate_of]
        for lease in in_flight + [lease for lease in claim.leases if not lease.holds_token]:
            batch += _reports_for(lease, recording)
        in_flight = [lease for lease in claim.leases if lease.holds_token]
        batch += map(RequestSent, in_flight)
        if claim.finished:
            return await frontier.aclose()
        if not batch:
            await asyncio.sleep(0.004)


async def _drain(server):
    """As a sink that writes nothing. It runs until it is cancelled."""
    async with contextlib.aclosing(await server.channel()) as channel:
        results = await ResultStream.attach(channel, "default")
        while True:
            if entries := await results.read(_RECORDS_A_READ):
                await results.commit(b"-", entries[-1][0], sum(len(packed) for _, packed in entries))
            if len(entries) < _RECORDS_A_READ:
                await asyncio.sleep(0.02)


async def play(url, recording):
    """Take the crawl that is enqueued at `url` to its end. The drain's last, empty read is not waited for."""
    async with RedisClient(url) as server, background(_drain(server)), task_group() as group:
        for _ in range(_PLAYERS):
            group.create_task(_play(server, recording))
