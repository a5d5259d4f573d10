"""Documents through the HTTP API and MCP."""

import sys

from mcp import Client, StdioServerParameters

from tests.api.servers import OPEN
from tests.support.documents import pdf
from tests.support.site import plain

PDF = plain(pdf("High water"), "application/pdf")


def test_the_api_scrapes_a_pdf(api, site):
    site["/a.pdf"] = PDF
    page = api.ok("POST", "/v1/scrape", url=site.url("/a.pdf"))["data"]
    assert (page["markdown"].strip(), page["metadata"]["title"]) == ("High water", "Tide tables")


async def test_mcp_scrapes_a_pdf(site, cli):
    site["/a.pdf"] = PDF
    arguments = ["-m", "crawler", "mcp", *map(str, OPEN)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=cli.env, cwd=cli.folder)
    async with Client(command) as client:
        page = (await client.call_tool("scrape", {"url": site.url("/a.pdf")})).structured_content
    assert (page["markdown"].strip(), page["title"]) == ("High water", "Tide tables")
