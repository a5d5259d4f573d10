"""Redis's clock steps, and a robots.txt grows old."""

import dataclasses
import hashlib
import time

import pytest

from crawler.frontier.scripts import bundle
from crawler.model import reports
from crawler.model.leases import Verdict
from tests.support.driver import checked, page

A, HOUR = "http://a.test", 3600


@pytest.fixture
def step_clock(frontier, monkeypatch):
    """Moves the wall clock by some seconds, as the scripts and the keys' expiry times see it."""
    load, total = bundle.load, 0

    def shifted(name, **flags):
        script = load(name, **flags)
        source = script.source.replace("clock[1] * 1000", f"(clock[1] + {total}) * 1000")
        return dataclasses.replace(script, source=source, sha=hashlib.sha1(source.encode()).hexdigest())

    async def step(seconds):
        nonlocal total
        total += seconds
        for key in await frontier.redis.keys():
            if (left := await frontier.redis.pttl(key)) > 0:
                await frontier.redis.pexpire(key, left - seconds * 1000)

    monkeypatch.setattr(bundle, "load", shifted)
    return step


@pytest.mark.parametrize("restart", [False, True])
async def test_a_crawl_goes_on_at_its_pace_when_the_clock_steps_back(frontier, step_clock, restart):
    await frontier.start(f"{A}/0", f"{A}/1", f"{A}/2", min_delay_seconds=0.3)
    (lease,) = await frontier.claim()
    for step in (-HOUR, 0):
        lease.sent, sent_at = True, time.monotonic()
        await frontier.commit(page(lease))
        await step_clock(step)
        if restart:
            await frontier.server.run("hello", history_id=f"restarted after {step}", overlap_ms=0)
        assert all(domain.waits_for != "retry_after" for domain in (await frontier.status()).domains)
        (lease,) = await frontier.claim_soon()
        assert time.monotonic() - sent_at >= 0.3


async def test_the_last_good_robots_txt_serves_when_its_refresh_fails(frontier, step_clock):
    rules = b"User-agent: *\nDisallow: /private\n"
    await frontier.start(f"{A}/0", ignore_robots=False)
    await frontier.commit(checked(*await frontier.claim(), rules))
    for hours in (25, 2):
        await step_clock(hours * HOUR)
        (refresh,) = await frontier.claim()
        assert refresh.kind == "robots"
        verdict = Verdict("robots_unreachable", "HTTP 500")
        failed = reports.OriginGivenUp(refresh, origin=A, verdict=verdict, unless_robots_kept=True)
        await frontier.commit([failed, *checked(refresh)])
        (lease,) = await frontier.claim()
        assert (lease.kind, lease.verdict) == ("page", None)
        identity = (await frontier.admin.get("c")).identity
        assert await frontier.admin.robots_txt(identity, A, lease.robots_digest) == rules
        await frontier.commit(page(lease, f"{A}/{hours}"))
