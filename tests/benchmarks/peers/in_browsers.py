"""Crawlee or Crawl4AI renders the URLs of urls.txt into out/pages.jsonl, with CRAWLER_CHROMIUM."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

AT_ONCE = 4
CHROMIUM = os.environ["CRAWLER_CHROMIUM"]
FLAGS = ["--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*"]


async def with_crawlee(urls, selector, store):
    """With its queue in memory, and with sessions, fingerprints and logging off."""
    from crawlee import ConcurrencySettings, Request
    from crawlee.crawlers import PlaywrightCrawler
    from crawlee.storage_clients import MemoryStorageClient

    async def handle(context):
        await context.page.wait_for_selector(selector)
        store(context.request.url, await context.page.content())

    at_once = dict.fromkeys(("min_concurrency", "desired_concurrency", "max_concurrency"), AT_ONCE)
    await PlaywrightCrawler(
        request_handler=handle,
        browser_launch_options={"executable_path": CHROMIUM, "args": FLAGS},
        fingerprint_generator=None,
        concurrency_settings=ConcurrencySettings(**at_once),
        storage_client=MemoryStorageClient(),
        use_session_pool=False,
        retry_on_blocked=False,
        configure_logging=False,
    ).run([Request.from_url(url, unique_key=url) for url in urls])


async def with_crawl4ai(urls, selector, store):
    """With its cache off, and `prefetch` on so that it makes no Markdown. It cannot be given a program."""
    os.environ |= {"CRAWL4_AI_BASE_DIRECTORY": str(Path.cwd()), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig

    command = [CHROMIUM, *FLAGS, "--headless", "--remote-debugging-port=0", "--user-data-dir=profile"]
    chromium = subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        port_file = Path("profile/DevToolsActivePort")
        while not (port_file.exists() and port_file.read_text()):
            await asyncio.sleep(0.05)
        browser = BrowserConfig(cdp_url=f"http://127.0.0.1:{port_file.read_text().split()[0]}", verbose=False)
        settings = CrawlerRunConfig(
            cache_mode=CacheMode.DISABLED, wait_for=f"css:{selector}", prefetch=True, verbose=False
        )
        places = asyncio.Semaphore(AT_ONCE)
        async with AsyncWebCrawler(config=browser) as crawler:

            async def render(url):
                async with places:
                    store(url, (await crawler.arun(url, settings)).html)

            await asyncio.gather(*map(render, urls))
    finally:
        os.killpg(chromium.pid, signal.SIGKILL)


if __name__ == "__main__":
    crawl = {"crawlee": with_crawlee, "crawl4ai": with_crawl4ai}[sys.argv[1]]
    Path("out").mkdir()
    with Path("out/pages.jsonl").open("w") as pages:
        urls = Path("urls.txt").read_text().split()
        asyncio.run(
            crawl(
                urls, sys.argv[2], lambda url, html: print(json.dumps({"url": url, "html": html}), file=pages)
            )
        )
