import gzip
import shutil
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import httpx
import pytest

from crawler.errors import CrawlerError
from crawler.fetch.cache import DiskCache
from crawler.fetch.context import EXTENSION, RequestContext
from crawler.plugins.protocols import Cache

URL = "http://a.test/page"
FRESH = {"cache-control": "max-age=600", "etag": '"1"'}
STALE = {"cache-control": "max-age=0", "etag": '"1"'}


def ago(seconds):
    return formatdate(time.time() - seconds, usegmt=True)


def reply(headers, body=b"one", status=200, error=None):
    async def chunks():
        yield body[:1]
        if error:
            raise error
        yield body[1:]

    return httpx.Response(status, headers=headers, content=chunks())


class Origin:
    """Gives the prepared replies in turn, behind a cache."""

    def __init__(self, folder):
        self.folder, self.replies, self.requests = folder, [], []
        self.transport = DiskCache(folder).wrap(httpx.MockTransport(self.answer))

    def answer(self, request):
        self.requests.append(request)
        return self.replies.pop(0) if self.replies else reply({}, b"origin")

    async def open(self, headers=None, *, method="GET", url=URL, allow_private=False, proxy=None):
        context = RequestContext(url, allow_private, proxy, lambda: None)
        request = httpx.Request(method, url, headers=headers, extensions={EXTENSION: context})
        return await self.transport.handle_async_request(request)

    async def get(self, headers=None, **options):
        response = await self.open(headers, **options)
        try:
            return b"".join([chunk async for chunk in response.stream])
        finally:
            await response.aclose()

    async def prime(self, response, headers=None, **options):
        self.replies.append(response)
        return await self.get(headers, **options)

    def files(self):
        return [path for path in self.folder.rglob("*") if path.is_file() and path.name != "written"]


@pytest.fixture
def origin(tmp_path):
    return Origin(tmp_path / "cache")


@pytest.mark.parametrize(
    ("status", "headers", "kept"),
    [
        (200, FRESH, True),
        (200, {"cache-control": "private, max-age=600"}, True),
        (200, {"expires": ago(-3600)}, True),
        (200, {"last-modified": ago(10**6)}, True),
        (200, {"last-modified": ago(1000), "date": ago(200)}, False),
        (200, {"expires": "0", "last-modified": ago(10**6)}, False),
        (200, FRESH | {"age": "700"}, False),
        (200, FRESH | {"vary": "*"}, False),
        (200, {"cache-control": "no-store, max-age=600"}, False),
        (200, {"cache-control": "no-cache, max-age=600"}, False),
        (200, {}, False),
        (301, FRESH, True),
        (302, FRESH | {"set-cookie": "gate=1"}, False),
        (404, FRESH, True),
        (429, FRESH, False),
        (503, FRESH, False),
    ],
)
async def test_what_is_served_without_a_request(origin, status, headers, kept):
    assert await origin.prime(reply(headers, status=status)) == b"one"
    assert await origin.get() == (b"one" if kept else b"origin")
    assert len(origin.requests) == (1 if kept else 2)


async def test_another_process_gets_the_same_bytes(origin):
    packed = gzip.compress(b"text")
    headers = [(b"cache-control", b"max-age=600"), (b"content-encoding", b"gzip"), (b"x-name", b"caf\xe9")]
    await origin.prime(reply(headers, packed))
    other = Origin(origin.folder)
    response = await other.open()
    assert set(headers) <= set(response.headers.raw)
    assert [chunk async for chunk in response.aiter_raw()] == [packed] and not other.requests


async def test_a_stale_entry_is_revalidated_once_with_the_context(origin):
    await origin.prime(reply(STALE))
    assert await origin.prime(reply(FRESH | {"etag": '"1-gzip"'}, b"", 304)) == b"one"
    assert origin.requests[1].headers["if-none-match"] == '"1"'
    assert origin.requests[1].extensions[EXTENSION].url == URL
    assert await origin.get() == b"one" and len(origin.requests) == 2


async def test_a_changed_page_replaces_the_entry(origin):
    await origin.prime(reply(STALE))
    assert await origin.prime(reply(FRESH, b"two")) == await origin.get() == b"two"


@pytest.mark.parametrize("status", [200, 304])
async def test_no_store_removes_the_entry(origin, status):
    await origin.prime(reply(STALE))
    assert await origin.prime(reply({"cache-control": "no-store"}, status=status)) == b"one"
    assert not origin.files()


@pytest.mark.parametrize("state", [FRESH, STALE])
@pytest.mark.parametrize(
    ("asked", "status"),
    [
        ({"if-none-match": 'W/"0", W/"1"'}, 304),
        ({"if-none-match": '"0"', "if-modified-since": ago(0)}, 200),
        ({"if-modified-since": ago(100)}, 304),
        ({"if-modified-since": ago(9000)}, 200),
        ({"if-modified-since": "soon"}, 200),
    ],
)
async def test_the_callers_conditions_are_judged_against_the_entry(origin, state, asked, status):
    await origin.prime(reply(state | {"last-modified": ago(5000)}))
    origin.replies.append(reply({}, b"", 304))
    response = await origin.open(asked)
    assert (response.status_code, await response.aread()) == (status, b"one" if status == 200 else b"")
    assert [request.headers["if-none-match"] for request in origin.requests[1:]] == ['"1"'] * (state is STALE)


async def test_on_a_miss_the_callers_conditions_reach_the_origin(origin):
    await origin.prime(reply(FRESH, b"", 304), {"if-none-match": '"1"'})
    assert origin.requests[0].headers["if-none-match"] == '"1"'
    assert await origin.get() == b"origin"


@pytest.mark.parametrize(
    "asker",
    [
        {"headers": {"cookie": "id=hush"}},
        {"headers": {"authorization": "Bearer hush"}},
        {"headers": {"x-anything": "hush"}},
        {"allow_private": True},
        {"proxy": "http://user:hush@proxy.test/"},
        {"url": URL + "?key=hush"},
    ],
)
async def test_an_entry_serves_only_the_same_asker_and_holds_no_secret(origin, asker):
    origin.replies.append(reply(FRESH | {"set-cookie": "session=hush"}))
    first = await origin.open(**asker)
    assert first.headers["set-cookie"] == "session=hush" and await first.aread() == b"one"
    assert await origin.get() == b"origin"
    assert await origin.get(**asker) == b"one"
    [file] = origin.files()
    assert b"hush" not in file.read_bytes() and file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("vary", "body"), [("Accept", b"one"), ("Accept, User-Agent", b"origin")])
async def test_user_agents_share_entries_unless_the_site_varies(origin, vary, body):
    await origin.prime(reply(FRESH | {"vary": vary}), {"user-agent": "A"})
    assert await origin.get({"user-agent": "A"}) == b"one"
    assert await origin.get({"user-agent": "B"}) == body


async def test_a_post_invalidates_its_url(origin):
    await origin.prime(reply(FRESH))
    await origin.get({"x-other": "1"}, method="POST")
    assert await origin.get() == b"origin"


async def test_only_whole_bodies_are_kept(origin):
    with pytest.raises(httpx.ReadError):
        await origin.prime(reply(FRESH, error=httpx.ReadError("cut")))
    await origin.prime(reply(FRESH | {"content-length": "9"}))
    await origin.prime(httpx.Response(200, headers=FRESH, stream=httpx.ByteStream(b"ended by a close")))
    await origin.prime(reply(FRESH | {"content-encoding": "gzip"}, gzip.compress(b"text")[:-9]))
    origin.replies.append(reply(FRESH))
    abandoned = await origin.open()
    assert await anext(aiter(abandoned.stream)) == b"o"
    await abandoned.aclose()
    assert len(origin.requests) == 5 and not origin.files()


async def test_a_kill_while_saving_leaves_no_entry(origin):
    script = f"""
import asyncio, os, sys, httpx
from crawler.fetch.cache import DiskCache
async def body():
    yield bytes(1_000_000)
    os.kill(os.getpid(), 9)
inner = httpx.MockTransport(lambda request: httpx.Response(200, headers={FRESH}, content=body()))
asyncio.run(httpx.AsyncClient(transport=DiskCache(sys.argv[1]).wrap(inner)).get("{URL}"))
"""
    assert subprocess.run([sys.executable, "-c", script, origin.folder]).returncode == -9
    assert [path.parent.name for path in origin.files()] == ["partial"]


async def test_damaged_entries_are_not_served(origin):
    await origin.prime(reply(FRESH))
    [file] = origin.files()
    whole = file.read_bytes()
    for size in range(len(whole)):
        file.write_bytes(whole[:size])
        assert await origin.get() == b"origin"
    file.write_bytes(whole[:-1] + b"\0")
    with pytest.raises(httpx.ReadError):
        await origin.get()
    assert await origin.get() == b"origin"


async def test_a_lost_or_unwritable_folder_fails_no_request(origin):
    shutil.rmtree(origin.folder)
    origin.folder.touch()
    assert await origin.prime(reply(FRESH)) == b"one"
    with pytest.raises(CrawlerError, match="`cache`"):
        DiskCache(origin.folder)
    origin.folder.unlink()
    assert await origin.prime(reply(FRESH)) == await origin.get() == b"one"
    assert isinstance(DiskCache(origin.folder), Cache)


@pytest.mark.parametrize(
    ("path", "hours", "body"),
    [("robots.txt", 23, b"one"), ("robots.txt", 25, b"origin"), ("page", 72, b"one")],
)
async def test_robots_txt_is_used_for_a_day_at_most(origin, path, hours, body):
    url = f"http://a.test/{path}"
    await origin.prime(reply({"cache-control": "max-age=31536000", "date": ago(hours * 3600)}), url=url)
    assert await origin.get(url=url) == body


async def test_a_full_cache_drops_what_was_used_least_recently_and_nothing_else(origin):
    origin.transport = DiskCache(origin.folder, 200_000).wrap(httpx.MockTransport(origin.answer))
    notes = origin.folder / "ab" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("mine")
    body = bytes(10_000)
    for number in range(60):
        await origin.prime(reply(FRESH, body), url=f"{URL}{number}")
        assert await origin.get(url=f"{URL}0") == body
        for thread in threading.enumerate():
            if thread.name == "cache-trim":
                thread.join()
        assert sum(path.stat().st_size for path in origin.files()) <= 200_000
    assert [await origin.get(url=f"{URL}{number}") for number in (1, 59)] == [b"origin", body]
    assert notes.exists()
