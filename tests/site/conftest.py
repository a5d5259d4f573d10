import functools

import aiodns
import pytest

from tests.support.network import NameServer


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """Crawls in this process ask no other name server, so they may use made-up names."""
    with NameServer() as server:
        resolver = functools.partial(aiodns.DNSResolver, nameservers=[server.address])
        monkeypatch.setattr(aiodns, "DNSResolver", resolver)
        yield server


@pytest.fixture
def named(site, dns):
    """`named("a.example.com", "/p")` is that URL on `site`, with a name that resolves to it."""

    def url(name, path="/"):
        dns.names[name.encode("idna").decode()] = "127.0.0.1"
        return site.url(path).replace("127.0.0.1", name)

    return url
