"""Searching a crawl, for the HTTP API and MCP alike."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor
from typing import NotRequired

from typing_extensions import TypedDict

from crawler.api.crawl import CrawlView
from crawler.api.errors import ApiError
from crawler.index.pages import NoContent
from crawler.index.searching import search_folder

_UPDATE_SECONDS = 10
"""One request does no more of the work of indexing than this, so a large crawl holds up no other."""
_threads = ThreadPoolExecutor(8, "search")  # apart from those that read results


class PassageReply(TypedDict):
    url: str
    title: str | None
    headings: list[str]
    text: str
    score: float


class SearchReply(TypedDict):
    results: list[PassageReply]
    warning: NotRequired[str]


async def search_crawl(crawl: CrawlView, query: str, limit: int) -> SearchReply:
    """Search the pages that are written so far."""
    reply: SearchReply = {"results": []}
    warnings = [None if crawl.settled else "the crawl has not ended, so more pages may come"]
    if crawl.folder:
        search = functools.partial(search_folder, crawl.folder, query, limit=limit, seconds=_UPDATE_SECONDS)
        try:
            found = await asyncio.get_running_loop().run_in_executor(_threads, search)
        except NoContent:
            if crawl.settled and crawl.state.pages:
                raise ApiError(409, "no_content", "this crawl stored no text or HTML to search") from None
        else:
            reply["results"] = [
                PassageReply(
                    url=hit.url, title=hit.title, headings=hit.headings, text=hit.text, score=hit.score
                )
                for hit in found.hits
            ]
            if found.is_partial:
                warnings.append(found.warning)
    if warning := "; ".join(filter(None, warnings)):
        reply["warning"] = warning
    return reply
