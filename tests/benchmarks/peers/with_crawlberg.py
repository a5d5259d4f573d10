"""crawlberg, with no browser. It always makes Markdown and metadata. With PEER_MARKDOWN it writes them."""

import asyncio

import crawlberg
import uvloop

from tests.benchmarks.peers.job import MARKDOWN, REQUESTS_A_SITE, REQUESTS_AT_ONCE, SEEDS_ONLY, Job


def content(page):
    if not MARKDOWN:
        return {"html": page.html, "links": [link.url for link in page.links]}
    metadata = page.metadata
    return {
        "markdown": page.markdown.content,
        "links": [{"url": link.url, "text": link.text, "rel": link.rel} for link in page.links],
        "metadata": {name: getattr(metadata, name) for name in ("title", "description", "canonical_url")},
    }


def engine(at_once):
    config = crawlberg.CrawlConfig(
        max_depth=25,
        max_concurrent=at_once,
        max_links_per_page=100_000,
        rate_limit_ms=0,
        stay_on_domain=True,
        include_paths=[r"\.html$"],
        download_documents=False,
        browser=crawlberg.BrowserConfig(mode="never"),
        content=crawlberg.ContentConfig(include_document_structure=False),
        ssrf=crawlberg.SsrfPolicy(allowlist=[crawlberg.HostMatcher.cidr("127.0.0.0/8")]),
    )
    return crawlberg.create_engine(config)


async def scrape_seeds(job):
    for each in (await crawlberg.batch_scrape(engine(REQUESTS_AT_ONCE), job.seeds)).results:
        if each.result:
            job.write(url=each.url, **content(each.result))


async def crawl_site(job, seed, turns):
    async with turns:
        # Not crawl_stream: in this release a method hides the page of its events.
        for page in (await crawlberg.crawl(engine(REQUESTS_A_SITE), seed)).pages:
            if page.status_code == 200:
                job.write(url=page.url, **content(page))


async def crawl(job):
    turns = asyncio.Semaphore(REQUESTS_AT_ONCE // REQUESTS_A_SITE)
    await asyncio.gather(*(crawl_site(job, seed, turns) for seed in job.seeds))


if __name__ == "__main__":
    with Job() as job:
        uvloop.run(scrape_seeds(job) if SEEDS_ONLY else crawl(job))
