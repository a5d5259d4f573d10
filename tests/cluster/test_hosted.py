"""Restricted users, hosted services' ways, and the forms of a URL."""

import re

import pytest
import trustme

from crawler.errors import CrawlerError
from crawler.frontier.cluster import cluster_status
from crawler.frontier.connection import RedisClient
from crawler.frontier.requirements import SMALLEST_ACL
from crawler.frontier.scripts import headers
from tests.api.servers import serve
from tests.cluster.servers import TcpRedis
from tests.faults.proxy import Proxy
from tests.support.processes import REPO, free_port, lines
from tests.support.site import Reply, html, tree


def as_user(server, *rules):
    server.client.execute_command("ACL", "SETUSER", "tiptoe", "reset", "on", ">secret", *rules)
    return server.url.replace("://", "://tiptoe:secret@")


async def refusal(url):
    with pytest.raises(CrawlerError) as caught:
        async with RedisClient(url):
            pass
    assert "\n" not in str(caught.value) and "secret" not in str(caught.value)
    return str(caught.value)


def test_the_docs_give_the_smallest_acl():
    (rules,) = re.findall(r"ACL SETUSER tiptoe on >PASSWORD ([^`]*)", (REPO / "docs/redis.md").read_text())
    assert rules.split() == SMALLEST_ACL


def test_the_acl_has_every_command_of_the_scripts():
    called = re.findall(r"call(?:_with_all)?\('([A-Z]+)'", "".join(headers.sources().values()))
    assert {f"+{command.lower()}" for command in called} - set(SMALLEST_ACL) == {"+publish"}


def test_a_crawl_under_the_smallest_acl_which_has_no_channels(site, cli, redis_server):
    site.fallback = tree(20)
    site["/start"] = html("/0", "/document", "/missing")
    site["/document"] = Reply(r"{\rtf1\ansi Read by an arq job.\par}", content_type="application/rtf")
    cli.env["CRAWLER_REDIS_URL"] = as_user(redis_server, *SMALLEST_ACL)
    cli.start("worker")
    api = serve(cli, "--allow-private-addresses", "--min-delay-seconds", 0)
    cli.run("enqueue", site.url("/start"), "--min-delay-seconds", 0, "--format", "markdown")
    cli.run("sink", "-o", "out", "--until-done")
    pages = lines(cli.folder / "out/default/pages.jsonl")
    assert len(pages) == 22 and any("Read by an arq job." in page["markdown"] for page in pages)
    status = cli.status("default")
    assert [status[count] for count in ("pages", "discarded", "queued", "in_flight")] == [22, 1, 0, 0]

    api.headers["Authorization"] = "Bearer " + cli.run("keys", "create").stdout.strip()
    api.ok("POST", "/v2/scrape", url=site.url("/1"))
    api.ok("GET", "/crawls")
    cli.run("delete", "default")
    denied = {entry["object"].partition("|")[0].lower() for entry in redis_server.client.acl_log(128)}
    assert denied <= {"publish", "subscribe", "client"}


@pytest.mark.parametrize(
    ("rules", "missing"),
    [
        ("~crawler:* +@all", "add ~arq:* with"),
        ("~arq:* +@all", "add ~crawler:* with"),
        ("~* +@all -xtrim -zunionstore", "add +xtrim +zunionstore with"),
        ("~* +@all -@dangerous", "'info'"),
        ("~* +@all -@scripting", "'evalsha'"),
    ],
)
async def test_a_missing_permission_is_named(redis_server, rules, missing):
    said = await refusal(as_user(redis_server, *rules.split()))
    assert "lacks a permission" in said and missing in said
    assert redis_server.client.dbsize() == 0


async def test_info_without_maxmemory(caplog):
    with TcpRedis() as server, Proxy(server) as front:
        front.pass_reply = lambda reply, _: re.sub(
            rb"\n(maxmemory|aof_enabled)", lambda m: m[0].upper(), reply
        )
        async with RedisClient(front.url) as client:
            await client.hello()
            assert (await cluster_status(client)).redis_max_memory == 0
    assert "does not tell its maxmemory-policy" in caplog.text


def test_a_url_that_asks_for_resp3_and_no_verification(site, cli):
    pem = cli.folder / "redis.pem"
    trustme.CA().issue_cert("another.name").private_key_and_cert_chain_pem.write_to_path(pem)
    site.fallback = tree(5)
    with TcpRedis("--tls-auth-clients", "no", tls=pem) as server:
        url = f"rediss://127.0.0.1:{server.port}/2?protocol=3&ssl_cert_reqs=none&decode_responses=True"
        cli.run("crawl", site.url("/0"), "-o", "out", "--redis", url, "--min-delay-seconds", 0)
    assert len(lines(cli.folder / "out/pages.jsonl")) == 5


async def test_what_cannot_work_is_refused_in_one_line(redis_server):
    assert "'colour'" in await refusal(redis_server.url + "?colour=red")
    assert "redis+sentinel://HOST:PORT,HOST:PORT/NAME" in await refusal(
        "redis+sentinel://:secret@127.0.0.1:1"
    )
    with TcpRedis("--cluster-enabled", "yes", "--cluster-port", str(free_port())) as server:
        assert "cluster mode" in await refusal(server.url)


@pytest.mark.parametrize(
    ("setting", "problem"),
    [("maxmemory", "Redis is full (maxmemory)"), ("min-replicas-to-write", "Redis has too few replicas")],
)
async def test_the_status_says_when_redis_takes_no_work(redis_server, setting, problem):
    async with RedisClient(redis_server.url) as client:
        assert (await cluster_status(client)).problems() == ["no worker is running", "no sink is running"]
        redis_server.client.config_set(setting, 1)
        assert (await cluster_status(client)).problems()[0].startswith(problem)
