"""The parts of `scale` that need only Redis. No worker runs, so the made-up URLs are never requested."""

import asyncio
import threading
import time
from collections import Counter
from statistics import median

import xxhash

from crawler.frontier.admin import Admin
from crawler.frontier.client import RedisFrontier
from crawler.frontier.connection import RedisClient
from crawler.model import reports
from crawler.model.leases import Demand, Link, Receipt, Seed
from crawler.model.options import Options
from crawler.model.records import Record
from tests.benchmarks.measure import CRAWLER, cpu_seconds, metered, run, scratch
from tests.benchmarks.report import progress
from tests.support.processes import RedisServer

_CHUNK, _BATCH, _BATCHES = 1000, 50, 100


def domain_of(number, domains):
    return f"site-{number % domains:07}.test"


def url_of(number, domains):
    """80 bytes."""
    return f"https://{domain_of(number, domains)}/articles/a-title-of-the-usual-length-too-{number:08}.html"


def _ping_until(stop, client, waits):
    while not stop.wait(0.005):
        started = time.monotonic()
        client.ping()
        waits.append(time.monotonic() - started)


def enqueue_row(count, domains):
    """`crawler enqueue` with a seeds file, while another client pings."""
    with scratch() as folder, RedisServer() as server:
        with (folder / "seeds.txt").open("w") as file:
            file.writelines(f"{url_of(number, domains)}\n" for number in range(count))
        memory, stop, waits = server.client.info("memory")["used_memory"], threading.Event(), []
        pinger = threading.Thread(target=_ping_until, args=(stop, server.client, waits), daemon=True)
        pinger.start()
        with metered() as cost:
            run(*CRAWLER, "enqueue", "--seeds-file", folder / "seeds.txt", "--redis", server.url)
        stop.set()
        pinger.join()
        assert server.client.zcard("crawler:default:frontier") == count
        after = server.client.info("memory")
        return {
            "Seeds": count,
            "Domains": domains,
            "Wall s": cost.wall,
            "enqueue CPU s": cost.cpu,
            "Redis CPU s": cpu_seconds(server.process.pid),
            "Redis bytes a seed": (after["used_memory"] - after["mem_not_counted_for_evict"] - memory)
            / count,
            "Longest stall ms": max(waits) * 1000,
        }


def _key(url):
    return xxhash.xxh3_128_digest(url.encode())


async def _fill(server, count, domains):
    """Through the real script, on two connections so that Redis never waits for Python."""
    starts = iter(range(0, count, _CHUNK))

    async def add_chunks():
        frontier = RedisFrontier(server)
        for start in starts:
            seeds = []
            for number in range(start, min(start + _CHUNK, count)):
                url = url_of(number, domains)
                seeds.append(Seed(Link(url, _key(url), domain_of(number, domains), 0, 0)))
            await frontier.add("default", seeds)
        await frontier.aclose()

    await Admin(server).configure("default", Options(min_delay_seconds=0, ignore_robots=True))
    await asyncio.gather(add_chunks(), add_chunks())
    await Admin(server).control("default", "seeded")


def _page(lease):
    key, record = _key(lease.url), Record("page", lease.url, {})
    return reports.PageFetched(
        lease, packed_record=record.pack(), url_hash=key, final_url=lease.url, final_hash=key, twin_hash=b""
    )


async def _redis_cpu(server):
    info = await server.redis.info("cpu")
    return info["used_cpu_user"] + info["used_cpu_sys"]


async def _claim_and_commit(server, batches):
    """Redis's CPU for each URL of a batch, in microseconds."""
    frontier, costs = RedisFrontier(server), []
    await frontier.connect()
    for _ in range(batches):
        before = await _redis_cpu(server)
        leases = (await frontier.exchange([], Demand(_BATCH, _BATCH, 0))).leases
        claimed = await _redis_cpu(server)
        receipts = (await frontier.exchange(list(map(_page, leases)), Demand(0, 0, 0))).receipts
        assert Counter(receipts) == {Receipt(): _BATCH}
        costs.append((claimed - before, await _redis_cpu(server) - claimed))
    await frontier.aclose()
    return [median(seconds) * 1e6 / _BATCH for seconds in zip(*costs, strict=True)]


async def _claim_row(url, count, domains):
    async with RedisClient(url) as server:
        started = time.monotonic()
        await _fill(server, count, domains)
        progress(f"{count:,} URLs added in {time.monotonic() - started:.0f} s")
        claim, commit = await _claim_and_commit(server, min(_BATCHES, count // _BATCH // 2))
        return {
            "URLs waiting": count,
            "Domains": domains,
            "Redis µs a claim": claim,
            "Redis µs a commit": commit,
            "Redis MB": (await server.redis.info("memory"))["used_memory"] / 1e6,
        }


def claim_row(count, domains):
    with RedisServer("--appendonly", "no") as server:  # filling is quicker, and no rewrite disturbs it
        return asyncio.run(_claim_row(server.url, count, domains))
