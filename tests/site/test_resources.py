"""A worker that is short of open files, memory or time."""

import asyncio
import functools
import subprocess
import sys
import time

from crawler.fetch.downloads import Downloads
from crawler.worker import main
from tests.support.processes import lines
from tests.support.site import Reply, address, html, plain, slow, tree

LIBRARY_CALL = """
import asyncio, resource, sys, crawler
resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
options = {"seeds": sys.argv[1:], "output_dir": "out", "min_delay_seconds": 0, "render": "http"}
asyncio.run(crawler.Engine(options).run())
"""


def test_few_open_files_cost_no_page(site, cli):
    async def robots_txt(hit):
        return plain(f"User-agent: *\nDisallow: /{hit.address}")

    site["/robots.txt"], site.fallback = robots_txt, slow(0.05, tree(2))
    seeds = [site.url("/0", address(number)) for number in range(200)]
    command = [sys.executable, "-c", LIBRARY_CALL, *seeds]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "open files" not in done.stderr, done.stderr
    assert len(lines(cli.folder / "out/pages.jsonl")) == 400


async def test_bodies_are_read_as_there_is_room_and_each_once(site, crawl, monkeypatch):
    size, held = 3_000_000, []

    class Watched(Downloads):
        def must_wait(self, lease, size):
            held.append(self.held_bytes)
            return super().must_wait(lease, size)

    monkeypatch.setattr(main, "Downloads", functools.partial(Watched, size))
    site.fallback = Reply(b"<title>Large</title><p>" + b"word " * (size // 5))
    crawled = await crawl(*(site.url("/", address(number)) for number in range(20)), no_store=True)
    assert crawled.status.pages == len(site.paths()) == 20
    assert max(held) < 10 * size  # the budget, three that finish, and a first chunk of each


async def test_a_busy_worker_does_not_time_out_its_own_download(site, crawl):
    worker_is_free = asyncio.Event()

    class Hog:
        def enrich(self, fields, html):
            if fields["url"].endswith("/hog"):
                time.sleep(2.5)
                worker_is_free.set()
            return {}

    async def once_the_other_is_asked(hit):
        while "/other" not in site.paths():
            await asyncio.sleep(0.01)
        return html()

    async def once_the_worker_is_free(hit):
        while not worker_is_free.is_set():
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.05)
        return html()

    site["/hog"], site["/other"] = once_the_other_is_asked, once_the_worker_is_free
    seeds = site.url("/hog", address(0)), site.url("/other", address(1))
    crawled = await crawl(*seeds, timeout_seconds=2, max_retries=0, enricher=Hog())
    assert set(crawled.pages) == {"/hog", "/other"}
