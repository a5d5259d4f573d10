"""What a caller, or a web page in the operator's browser, cannot do."""

import json
import re

import httpx
import pytest

from crawler.api.app import create_app
from crawler.api.bodies import CrawlBody
from crawler.api.dialects import order_of
from crawler.api.policy import CALLER_OPTIONS, Policy
from crawler.config import Config
from crawler.errors import CrawlerError
from crawler.frontier.accounts import Accounts
from crawler.frontier.admin import Admin
from crawler.model.options import Options
from tests.api.servers import refusal, serve, stop
from tests.support.site import address, html

SEED = {"url": "http://127.0.0.1/"}  # never fetched: the `offline` server has no worker


def test_the_address_guard_covers_every_route(site, cli):
    site.fallback, url = html(), site.url("/", address(1))
    api = serve(cli, "--workers", 1)
    for dialect in ("/v1", "/v2"):
        for route in ("/scrape", "/map"):
            assert refusal(api.post(dialect + route, json={"url": url})) == (403, "private_address")
    crawls = [api.start(url, path) for path in ("/crawl", "/v1/crawl", "/v2/crawl")]
    crawls.append(api.ok("POST", "/v2/batch/scrape", urls=[url])["id"])
    assert [api.wait(each)["discards"] for each in crawls] == [{"private_address": 1}] * 4
    assert site.hits == []
    stop(api)


async def stored_options(offline, service, path, **body):
    reply = (await offline.post(path, json=SEED | body)).raise_for_status().json()
    return (await Admin(service.server).get(reply["id"])).options, reply.get("warning")


@pytest.mark.parametrize("path", ["/crawl", "/v2/crawl"])
async def test_the_politeness_floor_holds(offline, service, path):
    loose = {
        "minDelaySeconds": 0, "maxConcurrentPerDomain": 50, "maxRetries": 99, "backoffBaseSeconds": 0,
        "backoffMaxSeconds": 0,
    }  # fmt: skip
    floor = Options().model_dump(exclude={"formats", "sitemaps"})
    agent = {"headers": {"user-agent": "OtherBot"}}
    for body in (loose, {"scrapeOptions": loose}, {"delay": 0}, {"min_delay_seconds": 0}, agent):
        options, warning = await stored_options(offline, service, path, **body)
        assert options.model_dump(include=set(floor)) | {"only_under_seed": False} == floor and warning
    options, warning = await stored_options(offline, service, path, delay=2, maxConcurrentPerDomain=1)
    assert (options.min_delay_seconds, options.max_concurrent_per_domain, warning) == (2, 1, None)
    options, _ = await stored_options(offline, service, path, minDelaySeconds=86_400, jitter=10)
    assert (options.min_delay_seconds, options.jitter) == (60, 1)
    for body in ({"robots": "ignore"}, {"ignoreRobots": True}, {"scrapeOptions": {"ignoreRobotsTxt": True}}):
        assert refusal(await offline.post(path, json=SEED | body)) == (403, "forbidden")


def test_the_operator_may_allow_ignoring_robots():
    order = order_of(CrawlBody.model_validate(SEED | {"robots": "ignore"}), "native")
    assert Policy(allow_ignore_robots=True).config(order).ignore_robots


async def test_aliases_become_options(offline, service):
    aliases = {"waitFor": 1500, "limit": 5, "allowSubdomains": True, "includePaths": ["^/docs/.*", "/a/**"]}
    options, warning = await stored_options(offline, service, "/v1/crawl", **aliases)
    assert (options.render, options.render_wait_seconds, options.max_pages) == ("browser", 1.5, 5)
    assert (options.scope, options.include_paths, warning) == ("domain", ("/a/**",), None)
    assert options.include_path_patterns == ("^/docs/.*",)


async def test_the_operators_options_are_refused(offline):
    for name in Config.model_fields.keys() - {*CALLER_OPTIONS, "seeds"}:
        camel = re.sub("_(.)", lambda match: match[1].upper(), name)
        for body in ({name: "x"}, {camel: "x"}, {"scrapeOptions": {camel: "x"}}):
            response = await offline.post("/v1/crawl", json=SEED | body)
            assert response.status_code == 400 and "only by the server's operator" in response.text


async def test_a_web_page_cannot_drive_a_keyless_server(offline):
    for headers in (
        {"Host": "rebound.example:3002"},
        {"Host": "localhost.example"},
        {"Origin": "https://page.example"},
        {"Origin": "http://127.0.0.1:8000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert refusal(await offline.post("/crawl", json=SEED, headers=headers)) == (403, "forbidden")
        assert refusal(await offline.get("/crawls", headers=headers)) == (403, "forbidden")
    form = await offline.post("/crawl", content=json.dumps(SEED), headers={"Content-Type": "text/plain"})
    assert refusal(form) == (415, "unsupported_media_type")
    for headers in ({"Origin": "http://127.0.0.1:3002"}, {"Host": "localhost:1"}, {"Host": "[::1]:3002"}):
        assert (await offline.get("/crawls", headers=headers)).json()["crawls"] == []


async def test_every_data_route_needs_a_key_off_loopback(service):
    app = create_app(service, on_loopback=False)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client:
        for path, methods in app.openapi()["paths"].items():
            for method in methods:
                response = await client.request(method, path, headers={"Authorization": "Bearer tiptoe_0"})
                assert response.status_code == (200 if path in ("/health", "/metrics") else 401)


async def test_bodies_are_limited_and_must_be_json(offline):
    async def endless():
        while True:
            yield b" " * 65_536

    async def post(content):
        return refusal(
            await offline.post("/crawl", content=content, headers={"Content-Type": "application/json"})
        )

    assert await post(endless()) == await post(b" " * 3_000_000) == (413, "body_too_large")
    deep = b'{"url": "localhost", "formats": [{"type": %b}]}' % (b"[" * 1000 + b"]" * 1000)
    for content in (b"", b"{", b"[]", b"\xff", b'{"url": "\\ud800"}', b"[" * 100_000, deep):
        assert await post(content) == (400, "invalid_request")


async def test_with_no_worker_or_no_redis_the_error_says_so(offline, redis_server):
    response = await offline.post("/v1/scrape", json=SEED)
    assert refusal(response) == (408, "timeout") and "no worker is running" in response.text
    assert redis_server.client.keys("crawler:once-*") == []
    redis_server.kill()
    for path in ("/health", "/crawls"):
        assert refusal(await offline.get(path)) == (503, "unavailable")


async def test_only_a_limited_key_in_force_can_be_topped_up(service):
    accounts = Accounts(service.server)
    (unlimited, _), (revoked, _) = await accounts.create(), await accounts.create(credits=1)
    await accounts.revoke(revoked)
    for key, words in ((unlimited, "is unlimited"), (revoked, "is revoked"), ("k0", "no such key")):
        with pytest.raises(CrawlerError, match=words):
            await accounts.add_credits(key, 5)
