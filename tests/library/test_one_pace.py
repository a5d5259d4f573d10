"""Calls that have no folder share the user's Redis: one pace, and nothing else."""

import asyncio
import os
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest

import crawler
from crawler.frontier import keys
from crawler.local import user_redis as server_module
from tests.support.crawling import QUICK
from tests.support.processes import wait_until
from tests.support.site import address, hang, html, in_turn, plain, redirect, slow, tree

RULES = plain("User-agent: *\nDisallow: /secret")
PACED = QUICK | {"min_delay_seconds": 0.05}


def robots_requests(site):
    return [hit.path for hit in site.hits].count("/robots.txt")


async def until(condition):
    return await asyncio.to_thread(wait_until, condition)


async def all_pages(*seeds, **options):
    return [page async for page in crawler.crawl(*seeds, **options)]


@pytest.mark.parametrize("delay", [0, 0.05])
async def test_thirty_scrapes_at_once_keep_the_delay_and_read_robots_txt_once(site, delay):
    site["/robots.txt"], site["/rules"] = slow(0.2, redirect("/rules")), slow(0.2, RULES)
    site.fallback = tree(30)
    options = QUICK | {"min_delay_seconds": delay}
    pages = await asyncio.gather(*(crawler.scrape(site.url(f"/{n}"), **options) for n in range(30)))
    assert [page.title for page in pages] == [str(n) for n in range(30)]
    assert (robots_requests(site), len(site.hits)) == (1, 32)
    assert min(site.gaps()) >= delay * 0.8


async def test_every_kind_of_call_keeps_the_same_pace(site):
    site["/robots.txt"], site.fallback = RULES, tree(4)
    await asyncio.gather(
        crawler.scrape(site.url("/1"), **PACED),
        crawler.map_site(site.url("/0"), **PACED),
        all_pages(site.url("/0"), **PACED),
        all_pages(site.url("/0"), workers=1, **PACED),
    )
    await crawler.scrape(site.url("/2"), **PACED)
    assert robots_requests(site) == 1 and min(site.gaps()) >= 0.04


def test_commands_that_race_to_start_the_server_or_follow_each_other_keep_the_default_pace(site, cli):
    site["/robots.txt"], site.fallback = RULES, tree(4)
    racing = [cli.start("scrape", site.url(f"/{n}")) for n in range(3)]
    assert [process.wait() for process in racing] == [0, 0, 0]
    cli.run("scrape", site.url("/3"))
    assert (robots_requests(site), len(site.hits)) == (1, 5)
    assert min(site.gaps()) >= 0.9 * crawler.Options().min_delay_seconds


async def test_three_hundred_calls_share_one_worker_and_a_few_descriptors(site, user_redis):
    release = threading.Event()

    async def held(hit):
        await asyncio.to_thread(release.wait)
        return html()

    site["/robots.txt"], site.fallback = RULES, held
    calls = asyncio.gather(*(crawler.scrape(site.url(f"/{n}"), **QUICK) for n in range(300)))
    try:
        await until(site.paths)
        with user_redis.client() as client:
            await until(lambda: client.zcard(keys.TRANSIENT) == 300)
            assert client.hlen(keys.PROCESSES) == 1 and len(client.client_list()) < 30
    finally:
        release.set()
    assert len(await calls) == 300


async def test_a_calls_secrets_and_plugins_are_its_own_and_never_reach_the_server(site, user_redis):
    class Signer:
        def __init__(self, name):
            self.name = name

        def enrich(self, fields, html):
            with user_redis.client() as client:
                stored = [client.get(key) or b"" for key in client.scan_iter("*:options")]
            return {"by": self.name, "leaked": b"hush" in b"".join(stored), "looked": bool(stored)}

    site.fallback = html()
    signed = [
        crawler.scrape(site.url(f"/{name}"), cookies={"id": f"hush-{name}"}, enricher=Signer(name), **QUICK)
        for name in "ab"
    ]
    a, b, bare = await asyncio.gather(*signed, crawler.scrape(site.url("/c"), **QUICK))
    assert (a.data["by"], b.data["by"], "by" in bare.data) == ("a", "b", False)
    assert a.data["looked"] and not (a.data["leaked"] or b.data["leaked"])
    cookies = {hit.path: hit.headers.get("cookie") for hit in site.hits if hit.path != "/robots.txt"}
    assert cookies == {"/a": "id=hush-a", "/b": "id=hush-b", "/c": None}


async def test_a_robots_txt_from_a_custom_transport_serves_no_other_call(site):
    site["/robots.txt"] = RULES
    mock = httpx.MockTransport(lambda request: httpx.Response(200, html="<title>Mock</title>"))
    for _ in range(2):
        assert (await crawler.scrape(site.url("/secret"), transport=mock, **QUICK)).title == "Mock"
        with pytest.raises(crawler.NoPage, match="robots_disallowed"):
            await crawler.scrape(site.url("/secret"), **QUICK)


async def test_a_call_that_is_cancelled_or_hangs_holds_up_no_other(site):
    site["/hangs"], site["/"] = hang, slow(0.3, html(title="Fine"))
    first = asyncio.create_task(crawler.scrape(site.url("/hangs", address(0)), **QUICK))
    await until(site.paths)
    second = asyncio.create_task(crawler.scrape(site.url(), **QUICK))
    await until(lambda: "/" in site.paths())
    first.cancel()
    assert (await second).title == "Fine"
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_a_killed_callers_crawl_is_deleted_and_frees_its_domain(site, cli, user_redis):
    site["/hangs"], site["/"] = hang, html()
    killed = cli.start("scrape", site.url("/hangs"), "--min-delay-seconds=0")
    await until(site.paths)
    killed.kill()
    killed.wait()
    await crawler.scrape(site.url(), **QUICK, max_concurrent_per_domain=1)
    assert len(list(user_redis.parent.iterdir())) == 1
    with user_redis.client() as client:
        assert client.keys(keys.PREFIX + "once-*") == []


async def test_calls_outlive_the_death_of_the_server_and_repeat_no_page(site, user_redis):
    site["/hangs"], site.fallback = in_turn(hang, html(title="At last")), tree(40)
    scrape = asyncio.create_task(crawler.scrape(site.url("/hangs", address(0)), **QUICK))
    await until(site.paths)
    titles = []
    async for page in crawler.crawl(site.url("/0"), **QUICK):
        titles.append(int(page.title))
        if len(titles) == 5:
            user_redis.shut_down()
    assert sorted(titles) == list(range(40))
    assert (await scrape).title == "At last"


async def test_the_server_stays_while_it_is_used_and_ends_when_idle(site, user_redis, monkeypatch):
    monkeypatch.setattr(server_module, "IDLE_SECONDS", 0)
    site["/"] = slow(2.5, html())
    await crawler.scrape(site.url(), **QUICK)
    assert site.paths() == ["/"]
    await until(user_redis.has_ended)
    assert sum(path.stat().st_size for path in user_redis.parent.glob("*/*") if path.suffix != ".log") == 0


def test_the_server_holds_no_pipe_or_secret_of_its_starter_and_ends_with_its_keeper(site, cli, user_redis):
    site["/"] = html()
    reader, writer = os.pipe()
    cli.run("scrape", site.url(), "--min-delay-seconds=0", pass_fds=[writer], env={"MY_KEY": "hush"})
    os.close(writer)
    with os.fdopen(reader) as pipe:
        assert pipe.read() == ""
    if sys.platform != "linux":
        return
    with user_redis.client() as client:
        server = Path(f"/proc/{client.info()['process_id']}")
        keeper = (server / "stat").read_text().rpartition(")")[2].split()[1]
        assert b"hush" not in Path(f"/proc/{keeper}/environ").read_bytes()
        subprocess.run(["/bin/sh", "-c", f"kill -9 {keeper}"], check=True)
    wait_until(lambda: not list(user_redis.parent.glob("*/redis.sock")))


async def test_another_release_has_a_server_of_its_own(site, user_redis, monkeypatch):
    site["/"] = html()
    await crawler.scrape(site.url(), **QUICK)
    monkeypatch.setattr(server_module, "_release", lambda: "later")
    await crawler.scrape(site.url(), **QUICK)
    assert len(list(user_redis.parent.glob("*/redis.sock"))) == 2


async def test_a_folder_that_others_can_use_is_left_alone(site, user_redis, caplog):
    site["/"] = html()
    folder = server_module._server_folder()
    folder.mkdir()
    folder.chmod(0o777)
    await crawler.scrape(site.url(), **QUICK)
    assert "only you can use" in caplog.text and not list(folder.iterdir())


async def test_a_server_that_will_not_start_is_an_error(site, tmp_path, monkeypatch):
    program = tmp_path / "redis-server"
    program.write_text("#!/bin/sh\necho '1:M # out of luck' >redis.log")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(crawler.CrawlerError, match=r"did not start .*: out of luck"):
        await crawler.scrape(site.url())
