import os

import pytest

from tests.index import servers


def _started(start, is_required):
    try:
        with start() as server:
            yield server
    except servers.NotInstalled as missing:
        (pytest.fail if is_required else pytest.skip)(str(missing))


@pytest.fixture(scope="session")
def postgres():
    yield from _started(servers.postgres, is_required=bool(os.environ.get("CI")))


@pytest.fixture(scope="session")
def opensearch():
    yield from _started(servers.opensearch, is_required=False)


@pytest.fixture(params=["postgres", "opensearch"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def endpoint(monkeypatch, cli):
    with servers.EmbeddingServer() as running:
        cli.env |= running.env
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running
