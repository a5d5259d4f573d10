"""What every peer is asked to do. The peers run in .venv-peers and write pages.jsonl where they stand."""

import os
import sys
from pathlib import Path
from urllib.parse import urljoin

import orjson

REQUESTS_AT_ONCE = 64
REQUESTS_A_SITE = 8
SEEDS_ONLY = bool(os.environ.get("PEER_SEEDS_ONLY"))
"""Record each page's links, but follow none."""
MARKDOWN = bool(os.environ.get("PEER_MARKDOWN"))
"""Write Markdown in place of HTML."""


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
        if MARKDOWN:
            import trafilatura

            markdown = trafilatura.extract(tree, fast=True, output_format="markdown", include_comments=False)
            return {"url": url, "markdown": markdown}, []
        # Dropping fragments first leaves far fewer links to resolve, and urljoin is slow.
        links = set()
        for href in {href.partition("#")[0] for href in tree.xpath("//a/@href", smart_strings=False)}:
            try:
                links.add(urljoin(url, href))
            except ValueError:
                continue
        return {"url": url, "html": html, "links": list(links)}, [] if SEEDS_ONLY else self._new_pages(links)

    def _new_pages(self, links):
        new = links - self._seen
        self._seen |= new
        return [link for link in new if link.startswith(self._origins) and link.endswith(".html")]
