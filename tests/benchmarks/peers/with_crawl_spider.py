"""A stock CrawlSpider in a new project's settings, less its delay. Prints the URL of each page it parses.

Its one argument is JSON: `seed`, `most_requests`, `seconds`, and for a login `login_url` and `login_fields`.
"""

import json
import sys
from urllib.parse import urlsplit

from scrapy import FormRequest, Request
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

JOB = json.loads(sys.argv[1])


class Stock(CrawlSpider):
    name = "stock"
    allowed_domains = (urlsplit(JOB["seed"]).hostname,)
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    async def start(self):
        yield Request(JOB["login_url"], self.log_in) if JOB["login_url"] else Request(JOB["seed"])

    def log_in(self, response):
        form = "//form[.//input[@type='password']]"
        fields = JOB["login_fields"]
        yield FormRequest.from_response(response, formxpath=form, formdata=fields, callback=self.begin)

    def begin(self, response):
        yield Request(JOB["seed"], dont_filter=True)

    def parse_start_url(self, response):
        return self.parse_page(response)

    def parse_page(self, response):
        if isinstance(response, HtmlResponse):
            print(response.url, flush=True)
        return []


settings = {
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "DOWNLOAD_DELAY": 0,
    "CLOSESPIDER_PAGECOUNT": JOB["most_requests"],
    "CLOSESPIDER_TIMEOUT": JOB["seconds"],
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "ERROR",
}
process = CrawlerProcess(settings)
process.crawl(Stock)
process.start()
