"""SOCKS, a proxy's own faults, and the local resolver behind a proxy."""

import asyncio
import socket

import pytest

from crawler.fetch.network import NetworkTransport
from tests.support.network import failure_of, get, on_both_loops, proxy_to, socks_proxy
from tests.support.site import Reply, Site, status


@pytest.fixture
def port(site):
    site.fallback = Reply("page")
    return int(site.url("").rpartition(":")[2])


@on_both_loops
async def test_a_socks_proxy_is_given_the_name_and_the_password(site, port, monkeypatch):
    async with socks_proxy(port, (b"me", b"p@ss")) as (where, names):
        monkeypatch.setenv("http_proxy", f"socks5://me:p%40ss@{where}")
        async with NetworkTransport() as transport:
            fetched = await get(transport, "http://shop.example.com/a", allow_private=False)
            wrong = await failure_of(
                transport, "http://shop.example.com/", proxy=f"socks5h://me:hush@{where}"
            )
        await asyncio.sleep(0.05)  # for the proxy to see the connection close
    assert (fetched.body, names, site.paths()) == (b"page", ["shop.example.com"], ["/a"])
    assert wrong.local and "hush" not in wrong.reason


async def test_a_local_resolver_that_never_answers_stalls_nothing_behind_a_proxy(port, dns):
    dns.names["inside.example.com"] = "127.0.0.1"
    with Site() as proxy:
        proxy.fallback = proxy_to(port)
        terms = {"proxy": proxy.url(""), "allow_private": False}
        async with NetworkTransport() as transport:
            assert (await get(transport, "http://slow.test/", timeout=3, **terms)).body == b"page"
            for number in range(3):  # the first has shown that a long wait is in vain
                assert (
                    await get(transport, f"http://slow{number}.test/", timeout=0.9, **terms)
                ).body == b"page"
            inside = await failure_of(transport, "http://inside.example.com/", **terms)
    assert inside.outcome == "private_address"


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
async def test_a_proxy_that_cannot_be_reached_is_our_fault(scheme):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        async with NetworkTransport() as transport:
            for where in ("{}:{}".format(*refusing.getsockname()), "unknown.test"):
                error = await failure_of(transport, "http://a.test/", proxy=f"{scheme}://me:hush@{where}")
                assert error.local and error.unreached
                assert error.reason.startswith("cannot connect to the proxy") and "hush" not in error.reason


@pytest.mark.parametrize(
    ("scheme", "code", "local"), [("http", 407, True), ("https", 407, True), ("https", 502, False)]
)
async def test_only_a_refused_login_is_our_fault(site, scheme, code, local):
    site.fallback = status(code)
    async with NetworkTransport() as transport:
        error = await failure_of(transport, f"{scheme}://a.test/robots.txt", proxy=site.url(""))
    assert (error.reason, error.local, error.unreached) == (f"the proxy answered {code}", local, True)
