"""Crawl4AI without a browser or a cache. For HTML, `prefetch` spares it the Markdown."""

import asyncio
import os
from pathlib import Path

os.environ |= {"CRAWL4_AI_BASE_DIRECTORY": str(Path.cwd()), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

import crawl4ai
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

from tests.benchmarks.peers.job import MARKDOWN, REQUESTS_AT_ONCE, Job


async def crawl(job):
    generator = crawl4ai.DefaultMarkdownGenerator(content_filter=crawl4ai.PruningContentFilter())
    settings = crawl4ai.CrawlerRunConfig(
        cache_mode=crawl4ai.CacheMode.DISABLED,
        scraping_strategy=crawl4ai.LXMLWebScrapingStrategy(),
        markdown_generator=generator,
        prefetch=not MARKDOWN,
        verbose=False,
    )
    places = asyncio.Semaphore(REQUESTS_AT_ONCE)
    quiet = crawl4ai.BrowserConfig(verbose=False)
    async with crawl4ai.AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy(), config=quiet) as crawler:

        async def fetch(url):
            async with places:
                page = await crawler.arun(url, settings)
            if page.success and MARKDOWN:
                job.write(url=url, markdown=page.markdown.fit_markdown)
            elif page.success:
                job.write(url=url, html=page.html, links=page.links)

        await asyncio.gather(*map(fetch, job.seeds))


if __name__ == "__main__":
    with Job() as job:
        asyncio.run(crawl(job))
