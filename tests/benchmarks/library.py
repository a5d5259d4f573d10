"""One call of the library in a process of its own, for `paths`: CALL JSON_OPTIONS URL... Prints a count."""

import asyncio
import json
import sys

import crawler


async def crawl(urls, options):
    return sum([1 async for _ in crawler.crawl(urls, **options)])


async def engine(urls, options):
    return (await crawler.Engine({"seeds": urls, **options}).run()).pages


async def scrape(urls, options):
    return len([await crawler.scrape(url, **options) for url in urls])


async def map_site(urls, options):
    return sum([len(await crawler.map_site(url, **options)) for url in urls])


if __name__ == "__main__":
    call = {call.__name__: call for call in (crawl, engine, scrape, map_site)}[sys.argv[1]]
    print(asyncio.run(call(sys.argv[3:], json.loads(sys.argv[2]))))
