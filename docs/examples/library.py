"""python library.py URL"""

import asyncio
import sys

import crawler


async def main(url: str) -> None:
    async for page in crawler.crawl(url, max_pages=3, formats=["markdown"]):
        print(page.url, page.title)

    page = await crawler.scrape(url)
    print(page.markdown)

    print(await crawler.map_site(url, limit=2))

    status = await crawler.Engine({"seeds": [url], "max_pages": 1, "output_dir": "out"}).run()
    print(status.pages, status.stop_reason)


asyncio.run(main(sys.argv[1]))
