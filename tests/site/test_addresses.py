"""The limit on requests to one IP address."""

import asyncio

from tests.support.crawling import crawl_into
from tests.support.site import address, html


def most_in_a_second(hits):
    """A second may look a tenth short through noise."""
    return max(sum(hit.at <= other.at < hit.at + 0.9 for other in hits) for hit in hits)


async def test_many_names_on_one_address_share_its_limit_across_workers(site, named, redis_server, tmp_path):
    site.fallback = html()
    names = [named(f"n{number}.test") for number in range(30)]
    options = {"redis": redis_server.url, "min_delay_seconds": 1}
    await asyncio.gather(*(crawl_into(tmp_path / f"out{n}", *names[n::2], **options) for n in range(2)))
    assert len(site.hits) == 60
    assert most_in_a_second(site.hits) <= 25


async def test_a_full_address_holds_up_no_other(site, named, crawl):
    site.fallback = html()
    crowded = [named(f"n{number}.test") for number in range(200)]
    alone = [site.url("/", address(number)) for number in range(20)]
    await crawl(*crowded, *alone, min_delay_seconds=0.01, max_requests_per_address=2, max_pages=20)
    hits = site.by_address()["127.0.0.1"]
    assert most_in_a_second(hits) <= 2
    assert len(site.paths("127.0.0.1")) < 5


async def test_there_is_no_limit_without_a_delay(site, named, crawl):
    site.fallback = html()
    crawled = await crawl(*(named(f"n{number}.test") for number in range(100)), max_requests_per_address=1)
    assert crawled.status.pages == 100
    assert most_in_a_second(site.hits) > 1
