"""An MCP call that cannot be done in time says why before its client gives up."""

import sys

from mcp import Client, StdioServerParameters

from crawler.cli.mcp import MOST_WAIT_SECONDS
from tests.api.servers import OPEN
from tests.support.site import hang

CLIENT_TIMEOUT_SECONDS = 60
HURRIED = """
import runpy, crawler.cli.mcp
crawler.cli.mcp.MOST_WAIT_SECONDS = 1
runpy.run_module("crawler", run_name="__main__")
"""


async def test_a_scrape_answers_with_the_reason_before_the_client_gives_up(site, cli):
    assert MOST_WAIT_SECONDS <= CLIENT_TIMEOUT_SECONDS - 10
    site["/hang"] = hang
    arguments = ["-c", HURRIED, "mcp", *map(str, OPEN)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=cli.env, cwd=cli.folder)
    async with Client(command) as client:
        failed = await client.call_tool("scrape", {"url": site.url("/hang")})
    assert failed.is_error and "there was no page after 1 s: " in failed.content[0].text
