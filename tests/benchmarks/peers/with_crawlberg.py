"""crawlberg, with no browser. It always makes Markdown and metadata. With PEER_MARKDOWN it writes them."""

import asyncio
import os

import crawlberg
import uvloop

from tests.benchmarks.peers.job import REQUESTS_A_SITE, REQUESTS_AT_ONCE, Job

MARKDOWN = bool(os.environ.get("PEER_MARKDOWN"))


def content(page):
    if not MARKDOWN:
        return {"html": page.html, "links": [link.url for link in page.links]}
    metadata = page.metadata
    return {
        "markdown": page.markdown.content,
        "links": [{"url": link.url, "text": link.text, "rel": link.rel} for link in page.links],
        "metadata": {name: getattr(metadata, name) for name in ("title", "description", "canonical_url")},
    }


async def crawl_site(job, seed, turns):
    config = crawlberg.CrawlConfig(
        max_depth=25,
        max_concurrent=REQUESTS_A_SITE,
        max_links_per_page=100_000,
        rate_limit_ms=0,
        stay_on_domain=True,
        include_paths=[r"\.html$"],
        download_documents=False,
        browser=crawlberg.BrowserConfig(mode="never"),
        content=crawlberg.ContentConfig(include_document_structure=False),
        ssrf=crawlberg.SsrfPolicy(allowlist=[crawlberg.HostMatcher.cidr("127.0.0.0/8")]),
    )
    async with turns:
        # Not crawl_stream: in this release a method hides the page of its events.
        for page in (await crawlberg.crawl(crawlberg.create_engine(config), seed)).pages:
            if page.status_code == 200:
                job.write(url=page.url, **content(page))


async def crawl(job):
    turns = asyncio.Semaphore(REQUESTS_AT_ONCE // REQUESTS_A_SITE)
    await asyncio.gather(*(crawl_site(job, seed, turns) for seed in job.seeds))


if __name__ == "__main__":
    with Job() as job:
        uvloop.run(crawl(job))
