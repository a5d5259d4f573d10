"""What `refresh` says when it ends."""

import asyncio

from tests.support.crawling import crawl_into
from tests.support.site import Reply, html


async def test_the_summary_counts_the_stale_records_that_the_folder_holds(site, cli):
    site.routes = {"/": html("/a"), "/a": html(text="A")}
    await crawl_into(cli.folder / "out", site.url(), max_retries=0)
    site["/a"] = Reply("", 500)
    said = (await asyncio.to_thread(cli.run, "refresh", "out")).stderr
    assert "1 page and 1 stale record in out" in said and "the next refresh tries again" in said
