"""The URLs that a crawl knows and has no record of: those that wait, and the links that it skipped."""

import asyncio
import time
from collections.abc import Iterator

from crawler.api.crawl import CrawlView
from crawler.frontier import keys, listing
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient
from crawler.output.lines import Line
from crawler.output.read.view import View
from crawler.urls.normalise import key, request_url

_MOST_EXAMPLES = 200
_LINKS_AT_ONCE = 2000
_MOST_LINKS_TRIED = 100_000
_SEARCH_SECONDS = 2


async def waiting_urls(server: RedisClient, name: str, start: int, limit: int) -> list[str]:
    """List the URLs that have not ended: first those in flight, and last those that wait for a retry."""
    in_flight, _ = await listing.unfinished_urls(server, name, "leases", 0, start + limit)
    urls = in_flight[start:]
    start = max(start - len(in_flight), 0)
    queues: tuple[listing.Place, ...] = ("frontier", "delayed")
    for queue in queues:
        if len(urls) < limit:
            urls += (await listing.unfinished_urls(server, name, queue, start, limit - len(urls)))[0]
            start = max(start - await server.redis.zcard(keys.of(name, queue)), 0)
    return urls


async def skipped_links(server: RedisClient, crawl: CrawlView, rule: str) -> list[str]:
    """The first links that `rule` kept out. Redis has only their hashes, so the pages' links are tried."""
    wanted = min(crawl.state.skipped.get(rule, 0), _MOST_EXAMPLES)
    if not (wanted and crawl.folder):
        return []
    lines = await asyncio.to_thread(lambda: View(crawl.written_folder()).lines("link_graph"))
    mode, deadline = crawl.stored.options.query, time.monotonic() + _SEARCH_SECONDS
    tried: set[str] = set()
    found: dict[bytes, str] = {}
    while len(found) < wanted and len(tried) < _MOST_LINKS_TRIED:
        links = await asyncio.to_thread(_new_links, lines, tried, deadline)
        if not links:
            break
        urls = {key(url, mode): url for url in (request_url(link, mode) for link in links)}
        rules = await Admin(server).skip_rules(crawl.id, list(urls))
        found |= {url_hash: urls[url_hash] for url_hash, its in zip(urls, rules, strict=True) if its == rule}
    return list(found.values())[:wanted]


def _new_links(lines: Iterator[Line], tried: set[str], deadline: float) -> list[str]:
    """The next links that are not in `tried`, which they join. None are left after the deadline."""
    links: list[str] = []
    while len(links) < _LINKS_AT_ONCE and time.monotonic() < deadline and (line := next(lines, None)):
        new = [link for link in line.parse()["outlinks"] if link not in tried]
        tried.update(new)
        links += new
    return links
