"""`refresh`, as a command, in Python and in a cluster."""

import asyncio
import json
import signal

import pytest

import crawler
from crawler.frontier.connection import RedisClient
from crawler.output.write.folder import describe
from crawler.plugins.collection import Plugins
from crawler.runs.refresh import start_refresh
from crawler.sink.cluster import ClusterSink
from crawler.sink.crawl import Sink
from tests.recrawl.changing import pages_of
from tests.site.test_recrawl import changes, downloaded, small_site
from tests.support.crawling import crawl_into
from tests.support.processes import wait_until
from tests.support.site import hang, html

CHANGES = {"/a": "changed", "/b": "removed", "/d": "added"}


def change(bodies):
    bodies["/a"], bodies["/d"] = html("/c", "/d").body, html(text="D").body
    del bodies["/b"]


async def test_a_refresh_is_in_place_and_leaves_other_files(site, tmp_path):
    bodies, out = small_site(site), tmp_path / "out"
    await crawl_into(out, site.url(), formats=["markdown"])
    (out / "notes").mkdir()
    (out / "notes/pages.jsonl").write_text("mine")
    names = {path.name for path in out.iterdir()}
    change(bodies)
    downloaded(site)
    status = await crawler.refresh(out)
    assert (changes(out), downloaded(site)) == (CHANGES, ["/a", "/d"])
    assert status.marks == {"added": 1, "changed": 1, "removed": 1}
    assert all("markdown" in page for page in pages_of(out).values())
    assert {path.name for path in out.iterdir()} == names | {"changes.jsonl"}
    assert (out / "notes/pages.jsonl").read_text() == "mine"

    assert (await crawl_into(out, site.url(), formats=["markdown"])).status.pages == 4
    assert site.hits == []
    with pytest.raises(crawler.Refusal, match="only another refresh"):
        await crawl_into(out, site.url(), max_pages=50)
    await crawler.refresh(str(out))
    assert (changes(out), describe(out).generation) == ({}, 3)


async def test_an_interrupted_refresh_changes_nothing_and_resumes(site, tmp_path):
    bodies = small_site(site)
    first = await crawl_into(tmp_path, site.url())
    change(bodies)
    site["/c"] = hang
    downloaded(site)
    running = asyncio.create_task(crawler.refresh(tmp_path))
    await asyncio.to_thread(wait_until, lambda: "/c" in site.paths())
    with pytest.raises(crawler.Refusal, match="another crawl is running"):
        await crawler.refresh(tmp_path)
    running.cancel()
    await asyncio.wait([running])
    assert list(pages_of(tmp_path).values()) == first.page_lines
    with pytest.raises(crawler.Refusal, match="is not finished"):
        await crawl_into(tmp_path, site.url())

    del site.routes["/c"]
    await crawler.refresh(tmp_path)
    assert (changes(tmp_path), site.paths().count("/a")) == (CHANGES, 1)


async def test_what_cannot_be_refreshed_is_refused_before_any_request(site, tmp_path):
    small_site(site)
    await crawl_into(tmp_path / "out", site.url())
    (tmp_path / "out/changes.jsonl").write_text("mine")
    downloaded(site)
    for folder, options, message in [
        ("absent", {}, "name the output folder"),
        ("out", {"compress": True}, "does not take `compress`"),
        ("out", {}, "changes.jsonl was not written by this crawl"),
    ]:
        with pytest.raises(crawler.CrawlerError, match=message):
            await crawler.refresh(tmp_path / folder, **options)
    assert (site.hits, (tmp_path / "absent").exists()) == ([], False)


async def test_every_repeats_until_it_is_stopped(site, cli):
    change_later, out = small_site(site), cli.folder / "out"
    await crawl_into(out, site.url())
    assert "write it as 90s" in cli.run("refresh", out, "--every", "daily", status=2).stderr
    change(change_later)
    process = cli.start("refresh", out, "--every", "0.1s", "--workers", 1)
    wait_until(lambda: describe(out).generation > 2)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0, process.log.read_text()
    assert "added 1, changed 1, removed 1" in process.log.read_text()
    assert json.loads(cli.run("why", site.url("/d"), "-o", out, "--json").stdout)["state"] == "stored"


async def test_a_crawl_in_a_sinks_folder_keeps_its_name_and_secrets(site, cluster):
    bodies, out = small_site(site), cluster.folder / "out/news"
    cluster.start("worker")
    cluster.run("enqueue", site.url(), "--crawl=news", "--min-delay-seconds=0", "--header=X-Key: 1")
    sink = cluster.start("sink", "-o", "out")
    async with RedisClient(cluster.env["CRAWLER_REDIS_URL"]) as server:
        wait_until(lambda: describe(out) and describe(out).records == 4)
        change(bodies)
        while await server.redis.scard("crawler:_undrained"):
            await asyncio.sleep(0.02)
        crawl = await start_refresh(server, "news", out, trust=True)
    wait_until(lambda: describe(out).id == crawl.id)
    assert changes(out) == CHANGES

    del bodies["/c"]
    cluster.run("refresh", out)
    assert (changes(out), describe(out).generation) == ({"/c": "removed"}, 3)
    assert all("x-key" in hit.headers for hit in site.hits)
    assert "crawler:" not in sink.log.read_text()


async def test_a_sink_follows_a_refresh_that_starts_as_it_opens_the_folder(site, cluster, monkeypatch):
    bodies, out = small_site(site), cluster.folder / "out/news"
    cluster.start("worker")
    cluster.run("enqueue", site.url(), "--crawl=news", "--min-delay-seconds=0")
    cluster.run("sink", "-o", "out", "--until-done")
    change(bodies)
    open_sink = Sink.open

    async with RedisClient(cluster.env["CRAWLER_REDIS_URL"]) as server:

        async def open_after_refresh(sink):
            monkeypatch.undo()
            await start_refresh(server, "news", out, trust=True)
            return await open_sink(sink)

        monkeypatch.setattr(Sink, "open", open_after_refresh)
        sink = ClusterSink(server=server, directory=out.parent, plugins=Plugins(), until_done=True)
        await sink.run(asyncio.Event())
    assert changes(out) == CHANGES
