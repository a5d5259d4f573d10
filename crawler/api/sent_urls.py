"""A batch's URLs as its caller wrote them, which is how the caller looks for them in the results."""

from collections import defaultdict

import orjson

from crawler.frontier import keys
from crawler.frontier.admin import StoredCrawl
from crawler.frontier.connection import RedisClient
from crawler.urls.normalise import key, request_url
from crawler.urls.seeds import parse_seed


async def keep_sent_urls(server: RedisClient, crawl: StoredCrawl, urls: list[str]) -> None:
    """Note the URLs that their records will spell otherwise, or that share a record."""
    query_mode = crawl.options.query
    requested: dict[bytes, str] = {}
    sent: defaultdict[bytes, list[str]] = defaultdict(list)
    for written in urls:
        url = request_url(parse_seed(written), query_mode)
        url_hash = key(url, query_mode)
        requested.setdefault(url_hash, url)
        sent[url_hash].append(written)
    if kept := {each: orjson.dumps(sent[each]) for each, url in requested.items() if sent[each] != [url]}:
        await server.redis.hset(keys.of(crawl.name, "sent_urls"), mapping=kept)


async def sent_urls(server: RedisClient, crawl: StoredCrawl, urls: list[str]) -> list[list[str]]:
    """For the URL of each record, the URLs that the caller sent for it."""
    if not (urls and crawl.options.separate_seeds):
        return [[url] for url in urls]
    url_hashes = [key(url, crawl.options.query) for url in urls]
    found = await server.redis.hmget(keys.of(crawl.name, "sent_urls"), url_hashes)
    return [orjson.loads(sent) if sent else [url] for url, sent in zip(urls, found, strict=True)]
