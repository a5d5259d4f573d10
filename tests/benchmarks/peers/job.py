"""What every peer is asked to do. The peers run in .venv-peers and write pages.jsonl where they stand."""

import sys
from pathlib import Path
from urllib.parse import urljoin

import orjson

REQUESTS_AT_ONCE = 64
REQUESTS_A_SITE = 8


class Job:
    def __init__(self):
        self.seeds = sys.argv[1:]
        self._origins = tuple(seed.removesuffix("index.html") for seed in self.seeds)
        self._seen = set(self.seeds)
        self._file = Path("pages.jsonl").open("wb", buffering=2**20)  # noqa: SIM115 (closed on exit)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()

    def write(self, **record):
        self._file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))

    def store(self, url, html, tree):
        record, new = self.read(url, html, tree)
        self.write(**record)
        return new

    def read(self, url, html, tree):
        """A page's record, and those of its links that are pages of the sites and are new."""
        # Dropping fragments first leaves far fewer links to resolve, and urljoin is slow.
        hrefs = {href.partition("#")[0] for href in tree.xpath("//a/@href", smart_strings=False)}
        links = {urljoin(url, href) for href in hrefs}
        new = links - self._seen
        self._seen |= new
        pages = [link for link in new if link.startswith(self._origins) and link.endswith(".html")]
        return {"url": url, "html": html, "links": list(links)}, pages
