"""`crawler mcp`, through the official client."""

import asyncio
import sys

from mcp import Client, StdioServerParameters

from tests.api.servers import OPEN
from tests.support.site import hang, html, tree


async def test_the_client_calls_every_tool(site, cli):
    site.fallback, site["/hang"], called = tree(12, text="Some words"), hang, set()
    arguments = ["-m", "crawler", "mcp", *map(str, OPEN)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=cli.env, cwd=cli.folder)

    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        called.add(tool)
        return result.structured_content

    async with Client(command) as client:
        page = await call("scrape", url=site.url("/11"), max_characters=4)
        assert (page["title"], page["markdown"], "truncated" in page) == ("11", "Some", True)
        page = await call("scrape", url=site.url("/11"), max_characters=6, offset=page["next_offset"])
        assert page["markdown"] == " words"
        page = await call("scrape", url=site.url("/1"), formats=["links"])
        assert [link["url"] for link in page["links"]] == [site.url("/0"), site.url("/11")]
        assert "metadata" not in page
        assert len((await call("map", url=site.url("/0"), whole_site=True))["links"]) == 12

        crawl, titles, reply = (
            await call("start_crawl", url=site.url("/0"), whole_site=True),
            [],
            {"cursor": "0"},
        )
        while reply["cursor"]:
            await asyncio.sleep(0.02)
            reply = await call("crawl_results", id=crawl["id"], cursor=reply["cursor"], limit=5)
            titles += [int(result["title"]) for result in reply["results"]]
        assert sorted(titles) == list(range(12))
        assert (await call("crawl_status", id=crawl["id"]))["status"] == "completed"
        found = await call("search_crawl", id=crawl["id"], query="which words?")
        assert "Some words" in found["results"][0]["text"]

        site["/docs/"], site["/docs/a"] = html("a", "/0"), html()
        assert (await call("map", url=site.url("/docs/")))["links"] == [
            site.url("/docs/"),
            site.url("/docs/a"),
        ]
        docs = await call("start_crawl", url=site.url("/docs/"))
        while (status := await call("crawl_status", id=docs["id"]))["status"] != "completed":
            await asyncio.sleep(0.02)
        assert status["counters"]["pages"] == 2

        failed = await client.call_tool("scrape", {"url": site.url("/gone")})
        assert failed.is_error and "404" in failed.content[0].text
        stuck = await call("start_crawl", url=site.url("/hang"))
        assert (await call("cancel_crawl", id=stuck["id"]))["status"] == "cancelled"
        assert called == {tool.name for tool in (await client.list_tools()).tools}
    assert list(cli.folder.iterdir()) == []


async def test_a_search_result_lands_on_its_section(site, cli):
    site["/"] = html(text='</p><h2 id="rotation">Rotation</h2><p>Rotating a key replaces its secret.')
    arguments = ["-m", "crawler", "mcp", *map(str, OPEN)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=cli.env, cwd=cli.folder)
    async with Client(command) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).structured_content

        crawl_id = (await call("start_crawl", url=site.url("/")))["id"]
        while (await call("crawl_status", id=crawl_id))["status"] != "completed":
            await asyncio.sleep(0.02)
        [passage] = (await call("search_crawl", id=crawl_id, query="rotate"))["results"]
        assert passage["url"] == site.url("/#rotation")
        assert "chunks" not in (await call("crawl_results", id=crawl_id))["results"][0]
