"""Scrapy, tuned by its settings, with a plain XPath and a seen-set in place of LinkExtractor.

With PEER_STRIPPED it also loses its exporter, dupefilter, extensions and most middleware. With
PEER_REDIS_URL its queue and dupefilter are scrapy-redis's.
"""

import os

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import default_settings

from tests.benchmarks.peers.job import REQUESTS_A_SITE, REQUESTS_AT_ONCE, Job


def only(components, *kept):
    return {path: None for path in components if path.rpartition(".")[2] not in kept}


IS_STRIPPED = bool(os.environ.get("PEER_STRIPPED"))
AIOHTTP = "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"
TUNED = {
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "CONCURRENT_REQUESTS": REQUESTS_AT_ONCE,
    "CONCURRENT_REQUESTS_PER_DOMAIN": REQUESTS_A_SITE,
    "COOKIES_ENABLED": False,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "LOG_ENABLED": False,
    "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "FEEDS": {"pages.jsonl": {"format": "jsonlines", "encoding": "utf-8", "overwrite": True}},
}
STRIPPED = {
    "DOWNLOAD_HANDLERS": {"http": AIOHTTP, "https": AIOHTTP},  # experimental, and cheaper than Twisted's
    "FEEDS": {},
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    # The spider has a seen-set of its own, so requests need no fingerprints.
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
    "EXTENSIONS": only(default_settings.EXTENSIONS_BASE),
    "SPIDER_MIDDLEWARES": only(default_settings.SPIDER_MIDDLEWARES_BASE, "HttpErrorMiddleware"),
    "DOWNLOADER_MIDDLEWARES": only(
        default_settings.DOWNLOADER_MIDDLEWARES_BASE,
        "RetryMiddleware",
        "RedirectMiddleware",
        "HttpCompressionMiddleware",
    ),
}
WITH_REDIS = {
    "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
    "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
    "REDIS_URL": os.environ.get("PEER_REDIS_URL"),
}


class Manual(scrapy.Spider):
    name = "manual"

    def parse(self, response):
        record, new = self.job.read(response.url, response.text, response.selector.root)
        if IS_STRIPPED:
            self.job.write(**record)
        else:
            yield record
        yield from map(scrapy.Request, new)


def main():
    settings = TUNED | (STRIPPED if IS_STRIPPED else {}) | (WITH_REDIS if WITH_REDIS["REDIS_URL"] else {})
    with Job() as job:
        process = AsyncCrawlerProcess(settings)
        process.crawl(Manual, job=job, start_urls=job.seeds)
        process.start()


if __name__ == "__main__":
    main()
