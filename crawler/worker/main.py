"""One worker: its claim loop, its arq jobs and the renewal of its leases, started and stopped together."""

import asyncio
import contextlib

from redis import RedisError

from crawler.fetch.downloads import Downloads
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.client import RedisFrontier
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.model.reports import Report
from crawler.tasks import background, task_group
from crawler.visit.job_client import JobClient
from crawler.visit.known_links import KnownLinks
from crawler.visit.model_line import ModelLine
from crawler.worker.alarm import Alarm
from crawler.worker.assembly import CrawlAssembler
from crawler.worker.claim_loop import LINGER_SECONDS, ClaimLoop
from crawler.worker.crawls import ServedCrawls
from crawler.worker.jobs import (
    JobServer,
    housekeeping_settings,
    local_job_kinds,
    serve_documents,
    serve_queue,
)
from crawler.worker.outbox import Outbox
from crawler.worker.renewal import LeaseRenewer
from crawler.worker.setup import WorkerSetup
from crawler.worker.transports import Transports
from crawler.worker.visiting import VisitRunner

DRAIN_SECONDS = 3


async def run_worker(server: RedisClient, setup: WorkerSetup, stop: asyncio.Event) -> None:
    """Serve crawls until `stop`. Then give requests in flight a few seconds, and hand back the rest.

    If any part of the worker dies, so does the rest: a worker never looks healthy while doing nothing.
    """
    admin, frontier = Admin(server), RedisFrontier(server, setup.worker_id)
    outbox, alarm, known_links = Outbox(frontier), Alarm(), KnownLinks(admin.scope_keys)
    transports = Transports(setup.plugins, setup.cache_dir, setup.cache_max_bytes)
    model = ModelLine(server)
    queues = _job_queues(setup, frontier.worker_id)
    jobs = JobClient(server, queues)

    def report_now(report: Report) -> None:
        outbox.commit(report.lease, [report])
        alarm.ring_within(LINGER_SECONDS / 2)

    downloads = Downloads()
    assembler = CrawlAssembler(
        admin=admin,
        outbox=outbox,
        transports=transports,
        downloads=downloads,
        jobs=jobs,
        model=model,
        known_links=known_links,
        report_now=report_now,
        run_key=setup.run_key,
    )
    crawls = ServedCrawls(admin, setup.given_for, assembler.assemble)
    claims = ClaimLoop(
        frontier=frontier,
        outbox=outbox,
        alarm=alarm,
        visits=VisitRunner(crawls, outbox, admin.fail, downloads),
        downloads=downloads,
        known_links=known_links,
        concurrency=setup.concurrency,
        only_crawls=setup.only_crawls,
    )
    about = {"concurrency": setup.concurrency, "queues": list(queues) if setup.only_crawls is None else []}
    duties = [
        LeaseRenewer(
            server,
            frontier,
            claims,
            about,
            own_crawls=setup.only_crawls,
            ends_stuck_process=setup.owns_process,
        ).run(),
        JobServer(server, queues, crawls, model).run(),
        serve_documents(server.url, jobs.document_queue),
        _ring_on_new_work(server, alarm),
    ]
    if setup.does_housekeeping:
        duties.append(serve_queue(server.url, housekeeping_settings(server)))
    async with contextlib.aclosing(transports), contextlib.aclosing(frontier), background(*duties):
        try:
            await _claim_until(stop, claims)
        finally:
            await _hand_back(claims, frontier)


def _job_queues(setup: WorkerSetup, worker_id: str) -> dict[str, str]:
    """The queue of each kind of job that this worker runs. A caller's worker has queues of its own."""
    suffix = "" if setup.only_crawls is None else f":{worker_id}"
    return {kind: keys.jobs(kind + suffix) for kind in local_job_kinds()}


async def _claim_until(stop: asyncio.Event, claims: ClaimLoop) -> None:
    async with task_group() as group:
        claiming = group.create_task(claims.run())
        await stop.wait()
        claims.stop()
        await asyncio.wait([claiming], timeout=DRAIN_SECONDS)
        claiming.cancel()


async def _hand_back(claims: ClaimLoop, frontier: RedisFrontier) -> None:
    await claims.drop_all()
    with contextlib.suppress(TimeoutError, *OUTAGE):  # then the leases lapse by themselves
        async with asyncio.timeout(1):
            await frontier.hand_back()


async def _ring_on_new_work(server: RedisClient, alarm: Alarm) -> None:
    """Look for work as soon as there is some, rather than at the next poll."""
    while True:
        with contextlib.suppress(RedisError, OSError):
            async with server.redis.pubsub() as news:
                await news.subscribe(keys.WAKE)
                while True:
                    if await news.get_message(timeout=10):
                        alarm.ring()
        await asyncio.sleep(1)
