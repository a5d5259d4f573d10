"""Scrapes a URL and prints its record. A plug-in object keeps the page from the cluster's workers."""

import asyncio
import json
import sys

import crawler
from tests.support.crawling import QUICK
from tests.support.model_server import MODEL


class AnyLink:
    def accept_link(self, url):
        return True


if __name__ == "__main__":
    options = QUICK | {"extract_model": MODEL, "extract_prompt": "Price", "link_filter": AnyLink()}
    print(json.dumps(asyncio.run(crawler.scrape(sys.argv[1], **options)).data))
