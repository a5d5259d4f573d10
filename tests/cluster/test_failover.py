"""Real replicas and Sentinels. The promoted replica lacks the last writes, and still nothing goes wrong."""

import contextlib
from urllib.parse import quote

import pytest
import redis
import trustme

from crawler.errors import CrawlerError
from crawler.frontier.connection import RedisClient
from tests.api.servers import serve
from tests.cluster.servers import Sentinel, TcpRedis
from tests.faults.proxy import Proxy
from tests.support.processes import lines, wait_until
from tests.support.site import address, tree

PAGES, DELAY = 24, 0.25
PASSWORD = "p@ss/word"


class Crawl:
    """A polite crawl of three domains, by two workers and a sink."""

    def __init__(self, site, cli):
        site.fallback = tree(PAGES, fanout=3)
        self._site, self._hosts = site, [address(number) for number in range(3)]
        self._pages = cli.folder / "out/default/pages.jsonl"
        self._workers = [cli.start("worker"), cli.start("workers.WorkerSettings", module="arq")]
        self._sink = cli.start("sink", "-o", "out", "--until-done")
        wait_until(lambda: len(cli.status()["workers"]) == 2)
        cli.run("enqueue", *(site.url("/0", host) for host in self._hosts), "--min-delay-seconds", DELAY)

    def written(self):
        return self._pages.read_bytes().count(b"\n") if self._pages.exists() else 0

    def write_more(self):
        before = self.written()
        wait_until(lambda: self.written() > before + 3, what="more pages")

    def check(self):
        assert self._sink.wait(120) == 0, self._sink.log.read_text()
        wanted = [self._site.url(f"/{number}", host) for host in self._hosts for number in range(PAGES)]
        assert sorted(page["url"] for page in lines(self._pages)) == sorted(wanted)
        assert len(self._site.paths()) > len(wanted), "the failover lost no writes"
        assert min(self._site.gaps()) >= DELAY - 0.01
        for worker in self._workers:
            assert worker.poll() is None and "Traceback" not in worker.log.read_text()


def test_a_planned_failover_behind_one_address(site, cli):
    with TcpRedis() as first, TcpRedis() as second, Proxy(first) as front:
        second.follow(first)
        cli.env["CRAWLER_REDIS_URL"] = front.url
        api, crawl = serve(cli), Crawl(site, cli)
        crawl.write_more()
        second.fall_behind()
        crawl.write_more()
        assert api.ok("GET", "/health")["status"] == "ok"

        first.client.replicaof("127.0.0.1", second.port)  # read-only, and its clients stay connected
        health = api.get("/health")
        assert (health.status_code, health.json()["problems"][0]) == (503, "Redis is a read-only replica")
        assert cli.status("default")["limited_by"] == "Redis is a read-only replica"
        second.client.replicaof("NO", "ONE")
        front.upstream = second
        crawl.check()
        assert api.get("/health").status_code == 200


@pytest.fixture
def watched(tmp_path):
    """A primary, its replica and three Sentinels, with passwords and TLS with client certificates."""
    authority, pem = trustme.CA(), tmp_path / "all.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(pem, append=True)
    with contextlib.ExitStack() as stack:
        first, second = (stack.enter_context(TcpRedis(tls=pem)) for _ in range(2))
        for server in (first, second):
            server.require_password(PASSWORD)
        second.follow(first)
        sentinels = [stack.enter_context(Sentinel(first, PASSWORD, pem)) for _ in range(3)]
        wait_until(lambda: all(each.knows(replicas=1, others=2) for each in sentinels))
        hosts = ",".join(f"127.0.0.1:{each.port}" for each in sentinels)
        query = f"sentinel_password=watchword&ssl_ca_certs={pem}&ssl_certfile={pem}"
        yield f"rediss+sentinel://:{quote(PASSWORD, '')}@{hosts}/tiptoe?{query}", first, second, sentinels


def test_sentinels_replace_a_primary_that_still_takes_writes(site, cli, watched):
    cli.env["CRAWLER_REDIS_URL"], _, second, sentinels = watched
    crawl = Crawl(site, cli)
    crawl.write_more()
    second.fall_behind()
    crawl.write_more()

    def fail_over():
        with contextlib.suppress(redis.ResponseError):  # it has not lately heard from the replica
            return sentinels[2].client.sentinel_failover("tiptoe")

    wait_until(fail_over)
    crawl.check()
    assert second.client.info("replication")["role"] == "master"


async def test_the_primary_and_a_sentinel_die(watched):
    url, first, second, sentinels = watched
    wrong = {
        url.replace("watchword", "other"): "wants another sentinel_password",
        url.replace("/tiptoe?", "/other?"): "No such master",
    }
    for wrong_url, words in wrong.items():
        with pytest.raises(CrawlerError, match=words) as refusal:
            async with RedisClient(wrong_url):
                pass
        assert "watchword" not in str(refusal.value) and "p%40ss" not in str(refusal.value)

    async with RedisClient(url) as client:

        def writes():
            with contextlib.suppress(redis.ConnectionError):
                return client.blocking.set("crawler:written", 1)

        first.kill()
        sentinels[0].kill()
        wait_until(writes)
        assert second.client.get("crawler:written") == await client.redis.get("crawler:written") == b"1"
        sentinels[1].kill()  # the last one cannot know whether the other two have chosen another primary
        wait_until(lambda: not writes())
