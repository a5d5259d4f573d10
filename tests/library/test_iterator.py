"""`async for page in crawler.crawl(...)`: leaving the loop, coming back, and reading slowly."""

import asyncio
import contextlib
import functools
import subprocess
import sys

import pytest

import crawler
from crawler.frontier import keys
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient
from crawler.frontier.results import ResultStream
from tests.support.crawling import QUICK, crawl_into
from tests.support.processes import lines, wait_until
from tests.support.site import hang_up, tree

PAGES = 120
KILLED_CONSUMER = """
import asyncio, os, sys, crawler

async def main():
    had = 0
    async for page in crawler.crawl(sys.argv[1], output_dir="out", min_delay_seconds=0, render="http"):
        print(page.title, flush=True)
        had += 1
        if had == 10:
            await asyncio.sleep(0.3)
            os.kill(os.getpid(), 9)

asyncio.run(main())
"""
LEAVING_CONSUMER = """
import asyncio, sys, crawler

kept = []

async def main(keep, output_dir):
    pages = crawler.crawl(sys.argv[1], output_dir=output_dir, min_delay_seconds=0, render="http")
    if keep:
        kept.append(pages)
    async for page in pages:
        if page.depth:
            break

for keep in (False, True):
    for output_dir in (None, "out"):
        asyncio.run(main(keep, output_dir))
"""


@pytest.fixture
def pages(site, tmp_path):
    site.fallback = tree(PAGES)
    return lambda **options: crawler.crawl(site.url("/0"), output_dir=tmp_path / "out", **QUICK | options)


async def take(iterator, count=None):
    """The numbers of the pages. It dawdles before a break, so that the sink gets ahead."""
    numbers = []
    async for page in iterator:
        numbers.append(int(page.title))
        assert page.outlinks and page.html
        if len(numbers) == count:
            await asyncio.sleep(0.3)
            break
    return numbers


def check_only_the_page_in_hand_came_again(first, second):
    assert second[0] == first[-1]
    assert sorted(first + second[1:]) == list(range(PAGES))


@pytest.mark.parametrize("leaving", ["closed", "dropped", "kept"])
async def test_a_break_and_a_resume_yield_every_page(pages, tmp_path, leaving):
    iterator = pages()
    first = await take(iterator, 10)
    if leaving == "closed":
        await iterator.aclose()
    elif leaving == "dropped":
        del iterator
    check_only_the_page_in_hand_came_again(first, await take(pages()))
    assert await take(pages()) == []
    assert len(lines(tmp_path / "out" / "pages.jsonl")) == PAGES
    if leaving == "kept":
        with pytest.raises(crawler.CrawlerError, match="taken over"):
            await anext(iterator)


class ListStore:
    def __init__(self):
        self.urls = []

    def open(self, crawl, checkpoint):
        del self.urls[int(checkpoint or 0) :]
        return b"%d" % len(self.urls)

    def write(self, records):
        self.urls += [record.url for record in records if record.kind == "page"]
        return b"%d" % len(self.urls)

    def acknowledge(self):
        pass

    def close(self, *, ended):
        pass


async def test_a_break_and_a_resume_yield_every_page_of_a_store_plugin(pages, tmp_path):
    store = ListStore()
    first = await take(pages(store=store), 10)
    assert len(store.urls) > 10
    second = await take(pages(store=store))
    assert second[0] == first[-1]
    assert set(first + second) == set(range(PAGES))
    assert len(store.urls) == len(set(store.urls)) == PAGES
    assert not list(tmp_path.glob("out/.owed-*/*"))


async def test_a_resume_reads_compressed_parts_and_a_shared_redis(pages, redis_server):
    options = {"compress": True, "rotate_bytes": 2000, "redis": redis_server.url}
    first = await take(pages(**options), 10)
    check_only_the_page_in_hand_came_again(first, await take(pages(**options)))


async def test_a_killed_consumer_misses_no_page(pages, site, cli):
    command = [sys.executable, "-c", KILLED_CONSUMER, site.url("/0")]
    killed = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True)
    first = list(map(int, killed.stdout.split()))
    assert (killed.returncode, len(first)) == (-9, 10)
    check_only_the_page_in_hand_came_again(first, await take(pages()))


def test_a_program_that_breaks_and_exits_says_nothing_and_leaves_no_crawl(pages, site, cli, user_redis):
    command = [sys.executable, "-c", LEAVING_CONSUMER, site.url("/0")]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    with user_redis.client() as client:
        assert client.zcard(keys.TRANSIENT) == 0


async def test_a_resumed_recrawl_gives_each_page_its_change(pages, site, tmp_path):
    await crawl_into(tmp_path / "before", site.url("/0"), max_pages=5)
    options = {"since": tmp_path / "before", "max_pages": PAGES}
    await take(pages(**options), 20)
    assert [page.change async for page in pages(**options)] == ["added"] * (PAGES - 19)


async def test_pages_that_no_iterator_crawled_are_not_yielded(pages, site, crawl):
    await crawl(site.url("/0"), max_pages=20)
    assert len(await take(pages(max_pages=PAGES))) == PAGES - 20


async def test_a_batch_whose_checkpoint_got_no_reply_is_still_yielded(pages, monkeypatch):
    commit, lost = ResultStream.commit, []

    async def losing_one_reply(self, checkpoint, last_id=b"", size=0):
        await commit(self, checkpoint, last_id, size)
        if last_id and not lost:
            lost.append(last_id)
            raise ConnectionResetError

    monkeypatch.setattr(ResultStream, "commit", losing_one_reply)
    assert sorted(await take(pages())) == list(range(PAGES)) and lost


@pytest.mark.parametrize("workers", [None, 1])
async def test_housekeeping_spares_a_slow_consumers_crawl(site, redis_server, workers):
    site.fallback = tree(PAGES)
    options = QUICK | {"redis": redis_server.url, "workers": workers, "checkpoint_every": 1}
    async with contextlib.aclosing(crawler.crawl(site.url("/0"), **options)) as iterator:
        first = await take(iterator, 1)
        (name,) = redis_server.client.zrange(keys.TRANSIENT, 0, -1)
        # As if the consumer had paused for 55 minutes. Past the hour, the worker's own housekeeping
        # could come before the renewal.
        wanted_at = functools.partial(redis_server.client.zscore, keys.TRANSIENT, name)
        paused_at = wanted_at()
        redis_server.client.zadd(keys.TRANSIENT, {name: paused_at - 55 * 60_000})
        await asyncio.to_thread(wait_until, lambda: wanted_at() >= paused_at)
        async with RedisClient(redis_server.url) as server:
            await Admin(server).delete_forgotten()
        assert sorted(first + await take(iterator)) == list(range(PAGES))


@pytest.mark.parametrize("has_folder", [False, True])
async def test_the_caller_hears_that_a_crawl_is_incomplete(site, tmp_path, has_folder):
    async def going_down(hit):
        return await (hang_up if len(site.hits) > 12 else tree(400, fanout=100))(hit)

    site.fallback, had = going_down, []
    with pytest.raises(crawler.Incomplete, match="incomplete") as raised:
        async for page in crawler.crawl(site.url("/0"), output_dir=tmp_path if has_folder else None, **QUICK):
            had.append(page)
    assert len(had) == raised.value.status.pages > 0
