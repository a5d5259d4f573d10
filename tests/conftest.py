import functools
import os

import pytest

from tests.support.crawling import crawl_into
from tests.support.processes import Commands, RedisServer
from tests.support.site import Site
from tests.support.user_redis import OwnUserRedis


@pytest.fixture(autouse=True)
def _own_settings_only(monkeypatch):
    """The developer's own Redis, proxy or model must never be reached."""
    for name in list(os.environ):
        if name.startswith(("CRAWLER_REDIS", "CRAWLER_CDP", "OTEL_", "OPENAI_")) or name.lower().endswith(
            "_proxy"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CRAWLER_EMBED", "none")  # only a test that asks for a model downloads one


@pytest.fixture(autouse=True)
def user_redis(monkeypatch):
    """Each test has a user's Redis of its own, if it starts one, which ends with the test."""
    with OwnUserRedis() as own:
        monkeypatch.setenv("CRAWLER_RUNTIME_DIR", str(own.parent))
        yield own


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def crawl(tmp_path):
    """`await crawl(*seeds, **options)`. Calling it again resumes."""
    return functools.partial(crawl_into, tmp_path / "out")


@pytest.fixture
def redis_server():
    with RedisServer() as running:
        yield running


@pytest.fixture
def cli(tmp_path):
    with Commands(tmp_path) as commands:
        yield commands


@pytest.fixture
def cluster(cli, redis_server):
    """`cli`, with every command pointed at `redis_server`."""
    cli.env["CRAWLER_REDIS_URL"] = redis_server.url
    return cli
