"""One call of the library in a process of its own, for `paths`: CALL JSON_OPTIONS ARGUMENT...

It prints how many pages, URLs or passages the call gave.
"""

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
    return len(await crawler.map_site(*urls, **options))


async def refresh(arguments, options):
    return (await crawler.refresh(*arguments, **options)).pages


async def search(arguments, options):
    return len(await crawler.search(*arguments, **options))


async def sync(arguments, options):
    report = await crawler.sync(*arguments, **options)
    return report.written + report.unchanged


if __name__ == "__main__":
    calls = {call.__name__: call for call in (crawl, engine, scrape, map_site, refresh, search, sync)}
    print(asyncio.run(calls[sys.argv[1]](sys.argv[3:], json.loads(sys.argv[2]))))
