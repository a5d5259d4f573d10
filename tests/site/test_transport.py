"""What the innermost transport promises about sending, connections and memory."""

import asyncio
import errno
import random
import resource
import socket
from types import SimpleNamespace

import httpx
import psutil
import pytest

from crawler.fetch import idle
from crawler.fetch.client import UNWANTED_BODY
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.fetch.faults import LocalFault, connect_failure
from crawler.fetch.network import NetworkTransport
from tests.support.network import failure_of, get, on_both_loops, raw
from tests.support.site import Reply, address, hang, hang_up, html, in_turn

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


def connections_used(site):
    return len({id(hit.writer) for hit in site.hits})


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.01)


def kept_open(response):
    async def handle(hit):
        hit.writer.write(response)
        await hang(hit)

    return handle


@on_both_loops
async def test_each_request_is_reported_before_it_leaves_and_sent_as_given(site):
    site.fallback = html()
    arrived_before = []
    paths = ["/a/../b?x=%7e|^", "/?", "//c"]
    async with NetworkTransport() as transport:
        for path in paths:
            await get(
                transport,
                site.url(path + "#part"),
                headers={"host": "other.test"},
                on_send=lambda: arrived_before.append(len(site.hits)),
            )
    assert (arrived_before, site.paths(), connections_used(site)) == ([0, 1, 2], paths, 1)
    assert site.hits[0].headers == {"host": "other.test"}


@on_both_loops
async def test_a_request_that_cannot_be_reported_is_not_sent(site):
    def refuse():
        raise LookupError

    async with NetworkTransport() as transport:
        await get(transport, site.url("/first"))
        for _connection in ("reused", "new"):
            with pytest.raises(LookupError):
                await get(transport, site.url("/stopped"), on_send=refuse)
        with pytest.raises(KeyError, match=EXTENSION):
            await transport.handle_async_request(httpx.Request("GET", site.url("/without-context")))
        await get(transport, site.url("/last"))
    assert site.paths() == ["/first", "/last"]


@on_both_loops
async def test_a_request_is_not_sent_again_when_a_reused_connection_dies(site):
    site["/"] = in_turn(html(), hang_up, html())
    async with NetworkTransport() as transport:
        await get(transport, site.url())
        error = await failure_of(transport, site.url())
    assert (error.outcome, error.unreached, len(site.hits)) == ("connection_error", False, 2)


@on_both_loops
async def test_a_guarded_request_does_not_reuse_a_private_connection(site, named):
    async with NetworkTransport() as transport:
        for url in (site.url(), named("inside.example.com")):
            await get(transport, url)
            assert (await failure_of(transport, url, allow_private=False)).outcome == "private_address"
    assert len(site.hits) == 2


@pytest.mark.parametrize(
    ("path", "headers"), [("/", {"x": "a\r\nb: c"}), ("/", {"x": "a\rb"}), ("/", {"x\n": "a"}), ("/a b", {})]
)
async def test_text_cannot_add_a_line_to_a_request(site, path, headers):
    async with NetworkTransport() as transport:
        error = await failure_of(transport, site.url(path), headers=headers)
    assert "cannot carry" in error.reason and not site.hits


@on_both_loops
async def test_a_connection_is_reused_only_after_a_clean_end(site):
    body = b"2\r\nok\r\n0\r\n\r\n"
    spoilt = {
        "/garbage": CHUNKED + body + b"more",
        "/second-response": CHUNKED + body + CHUNKED + body,
        "/closing": b"HTTP/1.1 200 OK\r\nConnection: Close\r\nContent-Length: 2\r\n\r\nok",
        "/old": b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok",
    }
    async with NetworkTransport() as transport:
        for path, response in spoilt.items():
            site[path] = kept_open(response)
            assert (await get(transport, site.url(path))).body == b"ok"
            await until(lambda: site.hits[-1].ended_at)


@on_both_loops
async def test_a_response_reads_the_same_however_it_is_split(site):
    chunks = b"".join(b"%x ;n=1\r\n%b\r\n" % (size, b"x" * size) for size in range(1, 20))
    head = b"\r\nHTTP/1.1 200 Fine\nA : 1 \r\nB:\r\n\t2\r\nnoise\r\nC: a\0b\nD:\n"
    head += b"Connection: close\r\nContent-Length: 3\r\ntransfer-encoding: Chunked\n\r\n"
    response = b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + head + chunks + b"0\r\nLate: 1\r\n\r\n"
    chance = random.Random(1)

    async def in_pieces(hit):
        hit.writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        cuts = sorted(chance.sample(range(len(response)), 12))
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            hit.writer.write(response[start:end])
            await asyncio.sleep(0.001)

    site["/"] = in_pieces
    async with NetworkTransport() as transport:
        for _ in range(20):
            fetched = await get(transport, site.url())
            assert (fetched.body, fetched.response.reason_phrase) == (b"x" * 190, "Fine")
            assert fetched.headers == {
                "a": "1",
                "b": "2",
                "c": "a b",
                "d": "",
                "connection": "close",
                "transfer-encoding": "Chunked",
            }


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (b"HTTP/1.1 200 OK\r\nContent-Ty", "without a response"),
        (b"HTTP/1.1 2000 OK\r\n\r\n", "no status line"),
        (b"HTTP/1.1 200 OK\r\n" + b"A: b\r\n" * 50_000, "its headers are over"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n", "Content-Length"),
        (CHUNKED + b"zz\r\n", "chunks are malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_broken_response_is_explained(site, response, reason):
    site["/"] = raw(response)
    async with NetworkTransport() as transport:
        error = await failure_of(transport, site.url())
    assert reason in error.reason and not error.local


@on_both_loops
async def test_a_body_that_is_not_read_stays_with_the_server(site):
    written = []

    async def endless(hit):
        hit.writer.write(Reply().head(None))
        while True:
            hit.writer.write(bytes(2**20))
            written.append(1)
            await hit.writer.drain()

    site["/"] = endless
    context = RequestContext(site.url(), True, None, lambda: None)
    async with NetworkTransport() as transport:
        request = httpx.Request("GET", site.url(), extensions={EXTENSION: context})
        response = await transport.handle_async_request(request)
        await asyncio.sleep(0.3)
        assert len(await anext(aiter(response.stream))) < 2**20
        await response.aclose()
        unwanted = await get(transport, site.url(), allowance=lambda _: UNWANTED_BODY)
        assert len(unwanted.body) == UNWANTED_BODY.max_bytes
        await until(lambda: all(hit.ended_at for hit in site.hits))
    assert len(written) < 40  # the kernel's buffers hold a few


@on_both_loops
async def test_cancelled_and_idle_connections_give_their_descriptors_back(site, monkeypatch):
    monkeypatch.setattr(idle, "_LONGEST_SECONDS", 0.1)
    monkeypatch.setattr(idle, "_SWEEP_SECONDS", 0.05)
    site["/"], site["/hang"] = html(), hang
    urls = [site.url(path, address(number)) for number in range(20) for path in ("/", "/hang")]
    with socket.create_server(("127.0.0.1", 0)) as no_handshake:
        urls.append("https://{}:{}/".format(*no_handshake.getsockname()))
        async with NetworkTransport() as transport:
            before = len(psutil.Process().net_connections("tcp"))
            requests = [asyncio.create_task(get(transport, url)) for url in urls]
            await until(lambda: len(site.hits) == 40 and sum(each.done() for each in requests) == 20)
            for request in requests:
                request.cancel()
            await until(lambda: len(psutil.Process().net_connections("tcp")) <= before)


@on_both_loops
async def test_a_silent_resolver_may_be_our_fault_and_an_unknown_name_is_not():
    async with NetworkTransport() as transport:
        silent = await failure_of(transport, "http://slow.test/", timeout=0.2)
        unknown = await failure_of(transport, "http://unknown.test/")
    assert (silent.local, silent.reason) == (True, "the resolver did not answer within 0.2 s")
    assert (unknown.local, unknown.reason) == (False, "cannot resolve unknown.test: there is no such name")


async def test_a_lack_of_descriptors_or_a_route_may_be_our_fault_and_a_refusal_is_not():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        url = "http://{}:{}/".format(*refusing.getsockname())
        async with NetworkTransport() as transport:
            refused = await failure_of(transport, url)
            resource.setrlimit(resource.RLIMIT_NOFILE, (0, hard))
            try:
                exhausted = await failure_of(transport, url)
                unresolved = await failure_of(transport, "http://name.test/")
            finally:
                resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    assert (refused.unreached, refused.local) == (True, False)
    assert exhausted.local and "Too many open files" in exhausted.reason
    assert unresolved.local
    assert isinstance(connect_failure("a.test", 80, OSError(errno.ENETUNREACH, "")), LocalFault)


@pytest.mark.parametrize(
    ("said", "waited", "connections"),
    [("", 3, 1), ("", 5, 2), ("", 7, 1), ("", 10, 2), ("timeout=2", 1.5, 2), ("timeout=60, max=9", 5, 1)],
)
async def test_no_request_leaves_as_the_server_may_hang_up(site, monkeypatch, said, waited, connections):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(idle, "time", clock)
    site["/"] = Reply("ok", headers={"Keep-Alive": said} if said else {})
    async with NetworkTransport() as transport:
        await get(transport, site.url())
        clock.now += waited
        await get(transport, site.url())
    assert connections_used(site) == connections


async def test_only_so_many_connections_wait_long(site, monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    for name, value in {"time": clock, "_SWEEP_SECONDS": 0.01, "_LASTING_BYTES": 10_000}.items():
        monkeypatch.setattr(idle, name, value)
    site["/"] = html()
    async with NetworkTransport() as transport:
        for number in (0, 1, 2, 3, 4):
            await get(transport, site.url("/", address(number)))
        clock.now += 7
        await asyncio.sleep(0.05)
        for number in (4, 3, 0):
            await get(transport, site.url("/", address(number)))
    assert connections_used(site) == 6
