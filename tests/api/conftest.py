import httpx
import pytest

from crawler.api.app import create_app
from crawler.api.policy import Policy
from crawler.api.service import Service
from crawler.frontier.connection import RedisClient
from tests.api.servers import OPEN, serve, stop
from tests.support.processes import Commands


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """One keyless server with its own Redis, a worker and the sink, which may crawl loopback sites."""
    with Commands(tmp_path_factory.mktemp("serve")) as commands:
        client = serve(commands, *OPEN, "--workers", 1)
        yield client
        stop(client)


@pytest.fixture
async def service(redis_server, tmp_path):
    """The handlers with a server's default policy, and no worker: nothing is ever fetched."""
    async with RedisClient(redis_server.url) as server:
        yield Service(server, tmp_path, Policy(max_wait_seconds=0.05))


@pytest.fixture
async def offline(service):
    transport = httpx.ASGITransport(create_app(service, on_loopback=True))
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1:3002") as client:
        yield client
