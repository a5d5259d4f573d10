"""Webhooks, and what becomes of crawls that have ended."""

import asyncio
import dataclasses
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from firecrawl import Firecrawl
from firecrawl.v2.types import WebhookConfig

from crawler.api import housekeeping
from crawler.api.bodies import CrawlBody
from crawler.api.dialects import order_of
from crawler.api.policy import Order, Policy
from crawler.api.service import Service
from crawler.api.webhooks import telling
from crawler.api.webhooks.schedule import CLAIM_SECONDS
from crawler.api.webhooks.sending import NotDelivered, send
from crawler.api.webhooks.shapes import Webhook
from crawler.fetch.network import NetworkTransport
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient
from crawler.model.options import Options
from crawler.tasks import background
from tests.api.servers import OPEN, refusal, serve, stop
from tests.support.processes import wait_until
from tests.support.site import tree


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append((self.headers, body))
        if len(self.server.calls) == self.server.holds_call:
            self.server.may_answer.wait()
            return
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.calls, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}/hook"
        server.holds_call, server.may_answer = None, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


def events(hook, count):
    wait_until(lambda: len(hook.calls) >= count)
    return [json.loads(body) for _, body in hook.calls]


def test_events_come_signed_in_order_and_again_after_a_failure(api, site, hook):
    site.fallback, hook.statuses = tree(3), [204, 503]
    webhook = {"url": hook.url, "headers": {"X-Team": "docs"}, "metadata": {"run": "7"}}
    crawl_id = api.start(site.url("/0"), "/v1/crawl", webhook=webhook, maxPages=2)
    told = events(hook, 5)
    assert [each["type"] for each in told] == ["crawl.started", *["crawl.page"] * 3, "crawl.completed"]
    assert told[1] == told[2] and len({each["webhookId"] for each in told}) == 4
    assert told[2]["data"] + told[3]["data"] == api.ok("GET", f"/v1/crawl/{crawl_id}")["data"]
    assert all(
        (each["id"], each["metadata"], each["success"]) == (crawl_id, {"run": "7"}, True) for each in told
    )
    secret = api.ok("GET", "/webhook-secret")["secret"].encode()
    for headers, body in hook.calls:
        assert headers["x-firecrawl-signature"] == "sha256=" + hmac.new(secret, body, "sha256").hexdigest()
        assert headers["x-team"] == "docs"
    api.ok("POST", f"/crawl/{crawl_id}/resume", maxPages=3)
    assert [each["type"] for each in events(hook, 7)[5:]] == ["crawl.page", "crawl.completed"]


def test_a_batch_tells_only_the_chosen_events_and_a_refusal_is_shown(api, site, hook):
    hook.statuses = [404]
    client = Firecrawl(api_key="unused", api_url=api.url)
    batch = client.start_batch_scrape(
        [site.url("/gone")], webhook=WebhookConfig(url=hook.url, events=["failed"])
    )
    [event] = events(hook, 1)
    assert (event["type"], event["success"], "404" in event["error"]) == ("batch_scrape.failed", False, True)
    wait_until(lambda: "it answered HTTP 404" in (api.status(batch.id)["warning"] or ""))


def test_a_restarted_server_goes_on_where_the_last_stopped(site, cluster, hook):
    site.fallback, hook.holds_call = tree(3), 3
    cluster.start("worker")
    cluster.start("sink", "-o", "out")
    api = serve(cluster, *OPEN)
    crawl_id = api.start(site.url("/0"), webhook=hook.url)
    events(hook, 3)
    stop(api)  # while it waits for the answer
    hook.may_answer.set()
    api = serve(cluster, *OPEN)
    wait_until(lambda: len(hook.calls) == 6, seconds=CLAIM_SECONDS / 2)
    told = events(hook, 6)
    assert [each["type"] for each in told] == ["crawl.started", *["crawl.page"] * 4, "crawl.completed"]
    assert told[2] == told[3] and len({each["webhookId"] for each in told}) == 5
    assert api.status(crawl_id)["warning"] is None
    stop(api)


async def test_a_failing_webhook_is_given_up_until_the_crawl_is_resumed(service, hook, monkeypatch):
    monkeypatch.setattr(telling, "RETRY_SECONDS", (0, 0))
    service = dataclasses.replace(service, policy=Policy(Options(allow_private_addresses=True)))
    hook.statuses, redis = [503] * 3, service.server.redis
    order = order_of(CrawlBody.model_validate({"url": "http://127.0.0.1/", "webhook": hook.url}), "native")
    crawl_id = await service.start(order)

    async def left_alone(calls):
        async with asyncio.timeout(30):
            while len(hook.calls) < calls or await redis.zcard(keys.WEBHOOKS):
                await asyncio.sleep(0.02)
        return len(hook.calls)

    async with background(telling.tell_webhooks(service)):
        assert await left_alone(3) == 3
        assert "given up, since it answered HTTP 503" in (await service.crawl(crawl_id)).warning
        await service.resume(crawl_id, Order([], {}), retry_failed=False)
        await Admin(service.server).control(crawl_id, "pause")
        assert await left_alone(4) == 4  # a paused crawl's webhook is not polled
        assert "webhook" not in ((await service.crawl(crawl_id)).warning or "")
        await Admin(service.server).control(crawl_id, "resume")  # as a command does
        assert await redis.zcard(keys.WEBHOOKS) == 1
    assert len({body for _, body in hook.calls}) == 1


async def test_a_webhook_is_behind_the_address_guard(offline, hook):
    reply = await offline.post("/crawl", json={"url": "http://127.0.0.1/", "webhook": hook.url})
    assert refusal(reply) == (403, "private_address")
    async with NetworkTransport() as transport:
        with pytest.raises(NotDelivered, match="not public"):
            await send(transport, Options(), Webhook(url=hook.url.replace("127.0.0.1", "localhost")), "s", {})
    assert not hook.calls


@pytest.mark.parametrize(
    "bad", [{"headers": {"A": "b\r\nC: d"}}, {"metadata": {"a": "b" * 20_000}}, {"url": "ftp://a"}]
)
async def test_a_bad_webhook_is_refused(offline, hook, bad):
    reply = await offline.post(
        "/crawl", json={"url": "http://127.0.0.1/", "webhook": {"url": hook.url} | bad}
    )
    assert refusal(reply) == (400, "invalid_request") and reply.json()["error"].startswith("webhook")


async def test_ended_crawls_are_trimmed_and_then_removed(site, cluster, redis_server, monkeypatch):
    site.fallback = tree(20)
    cluster.start("worker")
    cluster.start("sink", "-o", "out")
    api, redis = serve(cluster, *OPEN), redis_server.client
    whole, cut = api.start(site.url("/0")), api.start(site.url("/0"), maxPages=2)
    paused = api.start(site.url("/0", "127.1.0.1"), delay=60)
    api.ok("POST", f"/crawl/{paused}/pause")
    before = [api.wait(each) for each in (whole, cut)]

    monkeypatch.setattr(housekeeping, "TRIM_AFTER_SECONDS", 0)
    async with RedisClient(redis_server.url) as server:
        task = asyncio.create_task(
            housekeeping.tidy_ended_crawls(Service(server, api.directory, Policy()), None)
        )
        await asyncio.to_thread(wait_until, lambda: not redis.exists(keys.of(whole, "seen")))
        task.cancel()
    assert [api.status(each) for each in (whole, cut)] == before and redis.exists(keys.of(cut, "seen"))
    assert "refresh it" in api.post(f"/crawl/{whole}/resume", json={"maxPages": 50}).json()["error"]
    api.ok("POST", f"/crawl/{whole}/refresh")
    assert len(api.results(whole)) == 20
    stop(api)

    api = serve(cluster, "--keep", "0.2s")
    wait_until(lambda: not any((api.directory / each).exists() for each in (whole, cut)))
    assert [each["id"] for each in api.ok("GET", "/crawls")["crawls"]] == [paused]
    stop(api)
