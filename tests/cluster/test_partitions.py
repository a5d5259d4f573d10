"""Hosts that vanish, a primary that hangs, and Sentinels that disagree."""

import asyncio
import contextlib
import signal
import sys

import pytest
import redis

from crawler.errors import CrawlerError
from crawler.frontier import connection, keys
from crawler.frontier.connection import OUTAGE, RedisClient
from tests.cluster.servers import Sentinel, TcpRedis
from tests.faults.proxy import Proxy, SlowProxy
from tests.support.processes import wait_until

LOGIN = "sentinel_password=watchword"


@pytest.fixture(autouse=True)
def endless_patience(monkeypatch):
    """So that it is never the wait for a reply that ends a test's call."""
    monkeypatch.setattr(connection, "_REPLY_SECONDS", 3600)


async def pipelined(client, *command):
    """As arq sends its commands: with no time limit."""
    return await client.redis.pipeline().execute_command(*command).execute()


async def assert_all_fail(*calls):
    async with asyncio.timeout(50):
        errors = await asyncio.gather(*calls, return_exceptions=True)
    assert all(isinstance(error, OUTAGE) for error in errors), errors


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's socket filters")
async def test_every_kind_of_connection_notices_a_host_that_vanished(redis_server):
    with Proxy(redis_server) as front:
        async with RedisClient(front.url) as client, client.redis.pubsub() as news:
            await news.subscribe(keys.WAKE)
            await news.get_message(timeout=10)
            channel = await client.channel()
            client.blocking.ping()
            await asyncio.gather(*(pipelined(client, "PING") for _ in range(2)))  # fills the pool
            front.vanish()
            await assert_all_fail(
                channel.call("PING"),
                client.redis.ping(),
                pipelined(client, "PING"),
                asyncio.to_thread(client.blocking.ping),
                news.get_message(timeout=3600),
            )


class TwoPrimaries:
    """Two primaries, and three Sentinels that name whichever they are told to."""

    def __init__(self, stack):
        self.old, self.new = (stack.enter_context(TcpRedis()) for _ in range(2))
        for server in (self.old, self.new):
            server.client.set("crawler:which", server.port)
        self.sentinels = [stack.enter_context(Sentinel(self.old)) for _ in range(3)]
        for sentinel in self.sentinels:
            self.tell(sentinel, self.old)
        hosts = ",".join(f"127.0.0.1:{each.port}" for each in self.sentinels)
        self.url = f"redis+sentinel://{hosts}/steered?{LOGIN}"

    @staticmethod
    def tell(sentinel, primary):
        """Have it name `primary`, with a quorum of one. It may not subscribe, so it meets no other."""
        primary.client.execute_command("ACL", "SETUSER", "default", "resetchannels")
        with contextlib.suppress(redis.ResponseError):
            sentinel.client.sentinel_remove("steered")
        sentinel.client.sentinel_monitor("steered", primary.host, primary.port, 1)


@pytest.fixture
def pair():
    with contextlib.ExitStack() as stack:
        yield TwoPrimaries(stack)


async def test_a_sentinel_that_missed_the_failover_is_outvoted(pair):
    for sentinel in pair.sentinels[1:]:
        pair.tell(sentinel, pair.new)
    async with RedisClient(pair.url) as client:
        assert int(await client.redis.get("crawler:which")) == pair.new.port

        def refusal():
            try:
                assert int(client.blocking.get("crawler:which")) == pair.new.port
            except redis.ConnectionError as error:
                return str(error)

        pair.sentinels[2].kill()
        assert "a failover is under way" in wait_until(refusal)


async def test_calls_to_a_primary_that_hangs_end_when_it_is_replaced(pair):
    async with RedisClient(pair.url) as client:
        channel = await client.channel()
        pair.old.process.send_signal(signal.SIGSTOP)
        calls = [channel.call("PING"), pipelined(client, "PING"), asyncio.to_thread(client.blocking.ping)]
        waiting = [asyncio.ensure_future(call) for call in calls]
        await asyncio.sleep(0.3)
        for sentinel in pair.sentinels:
            pair.tell(sentinel, pair.new)
        async with asyncio.timeout(50):
            await asyncio.gather(*waiting, return_exceptions=True)
        assert isinstance(waiting[0].exception(), redis.ConnectionError)
        assert int(await client.redis.get("crawler:which")) == pair.new.port


async def test_a_vote_that_took_too_long_is_not_believed(pair, monkeypatch):
    with SlowProxy(pair.sentinels[0], 0.06) as far:
        client = RedisClient(f"redis+sentinel://127.0.0.1:{far.server_address[1]}/steered?{LOGIN}")
        monkeypatch.setattr("crawler.frontier.sentinel._VOTE_SECONDS", 0.1)  # under its two round trips
        with pytest.raises(CrawlerError, match=r"take over 0\.1 s to name the primary"):
            async with client:
                pass
