"""A frontier test runs on redis-server and on fakeredis, unless it is marked `on_real_redis_only`."""

import dataclasses

import fakeredis
import pytest

from crawler.frontier.connection import RedisClient
from crawler.frontier.scripts import bundle
from tests.support.driver import Driver
from tests.support.processes import RedisServer


class FakeServer(RedisClient):
    def __init__(self):
        state = fakeredis.FakeServer(version=7)
        self.url = "redis://fake"
        self.redis = fakeredis.FakeAsyncRedis(server=state)
        self.blocking = fakeredis.FakeRedis(server=state)

    async def history_id(self, connection):
        return "fake"


def without_flags(name, *, even_if_full=False, load=bundle.load):
    """fakeredis does not know the `#!lua` line, and is never full."""
    script = load(name)
    return dataclasses.replace(script, source="--" + script.source)


@pytest.fixture(scope="module")
def shared_redis():
    with RedisServer("--appendonly", "no") as running:
        yield running


@pytest.fixture(params=["redis-server", "fakeredis"])
async def frontier(request, shared_redis, monkeypatch):
    if request.param == "fakeredis":
        monkeypatch.setattr(bundle, "load", without_flags)
    shared_redis.client.flushall()
    server = FakeServer() if request.param == "fakeredis" else RedisClient(shared_redis.url)
    driver = Driver(server)
    await driver.client.connect()
    yield driver
    await driver.client.aclose()
    await server.aclose()
