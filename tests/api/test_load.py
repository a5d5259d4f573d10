"""Callers that share a server."""

import asyncio
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler.api import waiting
from crawler.api.bodies import CrawlBody
from crawler.api.dialects import order_of
from crawler.api.policy import Policy
from crawler.frontier import keys
from crawler.frontier.accounts import Accounts
from crawler.frontier.connection import RedisClient
from tests.api.servers import OPEN, Api, refusal, serve, stop
from tests.support.processes import wait_until
from tests.support.site import Reply, address, html, tree


def line_of(redis, domain):
    """The domain's row, which names the crawls that wait for it."""
    return (redis.get(keys.pace(domain)) or b"").decode()


def held(release):
    """A route that answers once `release` has an item."""

    async def handle(hit):
        while not release:
            await asyncio.sleep(0.01)
        return html()

    return handle


async def test_keys_take_turns_and_scrapes_go_first(site, cluster, redis_server):
    cluster.start("worker")
    server = serve(cluster, *OPEN, "--max-concurrent-per-domain", 1)
    async with RedisClient(redis_server.url) as redis:
        greedy, modest = [Api(server.url, (await Accounts(redis).create())[0]) for _ in range(2)]
    release = []
    site.fallback, site["/first"] = html(), held(release)
    greedy.start(site.url("/first"))
    wait_until(site.paths)

    def join(api, path):
        crawl_id = api.start(site.url(path))
        wait_until(lambda: crawl_id in line_of(redis_server.client, "127.0.0.1"))

    for number in range(4):
        join(greedy, f"/a{number}")
    for number in range(2):
        join(modest, f"/b{number}")
    with ThreadPoolExecutor(6) as pool:
        for number in range(6):
            pool.submit(greedy.ok, "POST", "/v1/scrape", url=site.url(f"/s{number}"))
            wait_until(lambda n=number: line_of(redis_server.client, "127.0.0.1").count("once-") > n)
        release.append(True)
    wait_until(lambda: len(site.paths()) == 13)
    order = [path[1:] for path in site.paths()[1:]]
    assert order[:5] == ["s0", "s1", "s2", "s3", "a0"]
    assert [each for each in order if each[0] != "s"] == ["a0", "b0", "a1", "b1", "a2", "a3"]
    stop(server)


async def test_a_map_takes_its_keys_turns_and_spends_no_credit(site, cluster, redis_server):
    site.fallback, redis = tree(5), redis_server.client
    server = serve(cluster, *OPEN)
    async with RedisClient(redis_server.url) as client:
        key, account = await Accounts(client).create(credits=2)
    with ThreadPoolExecutor(1) as pool:
        mapped = pool.submit(
            Api(server.url, key).ok, "POST", "/v1/map", url=site.url("/0"), filterByPath=False
        )
        wait_until(lambda: redis.zrange(keys.PARTIES, 0, -1) == [f"scrapes:{account.id}.maps".encode()])
        cluster.start("worker")
        assert len(mapped.result()["links"]) == 5
    assert redis.hget(keys.account(account.id), "credits") == b"2" and not redis.keys("*.maps")
    stop(server)


def test_hanging_up_drops_a_scrape_and_stopping_answers_the_rest(site, cluster, redis_server):
    server, redis = serve(cluster, *OPEN), redis_server.client  # with no worker, scrapes wait
    body = json.dumps({"url": site.url()})
    head = "POST /v1/scrape HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    callers = [socket.create_connection(("127.0.0.1", server.base_url.port)) for _ in range(10)]
    for caller in callers:
        caller.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
    wait_until(lambda: redis.zcard(keys.TRANSIENT) == 10)
    for caller in callers:
        caller.close()
    wait_until(lambda: redis.zcard(keys.TRANSIENT) == 0, seconds=30)

    with ThreadPoolExecutor(10) as pool:
        replies = [pool.submit(server.post, "/v1/scrape", json={"url": site.url()}) for _ in range(10)]
        wait_until(lambda: redis.zcard(keys.TRANSIENT) == 10)
        server.process.send_signal(signal.SIGINT)
        assert {refusal(reply.result()) for reply in replies} == {(503, "unavailable")}
    server.process.wait(60)
    assert "Traceback" not in server.process.log.read_text() and not redis.zcard(keys.TRANSIENT)


def test_the_sink_leaves_idle_crawls_and_comes_back(site, cluster, redis_server):
    site.fallback = tree(5)
    server, redis = serve(cluster, *OPEN), redis_server.client
    cluster.start("sink", "-o", "out")
    paused = server.start(site.url("/0"))
    server.ok("POST", f"/crawl/{paused}/pause")
    wait_until(lambda: not redis.scard(keys.UNDRAINED))
    cluster.start("worker")
    server.ok("POST", f"/crawl/{paused}/resume")
    assert len(server.results(paused)) == 5
    stop(server)


def test_the_delay_of_a_cancelled_crawl_is_named(api, site):
    site.fallback, url = tree(5), site.url("/0", address(700))
    slow = api.start(url, minDelaySeconds=60)
    wait_until(lambda: site.hits and site.hits[0].ended_at)
    api.ok("DELETE", f"/crawl/{slow}")
    later = api.start(url)
    wait_until(lambda: "delay of another crawl" in (api.status(later)["limitedBy"] or ""))
    assert (
        "delay of another crawl" in api.post("/v1/scrape", json={"url": url, "timeout": 300}).json()["error"]
    )
    api.ok("DELETE", f"/crawl/{later}")


@pytest.mark.parametrize("name", [name for name in CrawlBody.model_fields if name.endswith("_seconds")])
def test_no_caller_can_hold_a_domain_for_long(name):
    try:
        order = order_of(CrawlBody.model_validate({"url": "http://127.0.0.1/", name: 3600}), "native")
    except ValueError as refused:
        assert "less than or equal to 60" in str(refused)
    else:
        assert getattr(Policy().config(order), name) <= 300 and "this server's limit" in order.warning


async def test_a_key_has_only_so_many_calls_waiting(offline, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_WAITING", 2)
    calls = [offline.post("/v1/scrape", json={"url": "http://127.0.0.1/"}) for _ in range(20)]
    assert {refusal(reply) for reply in await asyncio.gather(*calls)} == {
        (408, "timeout"),
        (429, "too_many_requests"),
    }


@pytest.fixture
async def two_keys(cluster, redis_server):
    cluster.start("worker")
    server = serve(cluster, *OPEN)
    async with RedisClient(redis_server.url) as redis:
        created = [await Accounts(redis).create() for _ in range(2)]
    yield [Api(server.url, key) for key, _ in created]
    stop(server)


def test_a_keys_own_delay_and_backoff_do_not_hold_up_another_key(site, two_keys):
    patient, other = two_keys
    site.fallback, site["/busy"] = html(), Reply("", 429)
    crawl_id = patient.start(site.url("/busy"), backoffBaseSeconds=60)
    wait_until(lambda: "backoff" in (patient.status(crawl_id)["limitedBy"] or ""))
    other.ok("POST", "/v1/scrape", url=site.url("/other"), timeout=30_000)
    patient.ok("POST", "/v1/scrape", url=site.url("/slow"), minDelaySeconds=60)
    other.ok("POST", "/v1/scrape", url=site.url("/again"), timeout=30_000)
    assert site.paths() == ["/busy", "/other", "/slow", "/again"]
    hurried = patient.post("/v1/scrape", json={"url": site.url("/"), "minDelaySeconds": 60, "timeout": 300})
    assert refusal(hurried) == (408, "timeout") and len(site.paths()) == 4
