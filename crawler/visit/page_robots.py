"""Obeying what a page itself tells crawlers."""

from collections.abc import Collection
from dataclasses import dataclass

from crawler.content.directives import directives
from crawler.content.document import Document
from crawler.fetch.client import Fetched
from crawler.model.options import Options
from crawler.visit.failure import Failure
from crawler.visit.visitor import Visit


@dataclass(frozen=True)
class PageRobots:
    options: Options
    our_names: Collection[str]
    """The names by which a page may address this crawler."""

    def read(self, fetched: Fetched, document: Document | None) -> frozenset[str]:
        """The directives that the crawl obeys. The document keeps them all, for its metadata."""
        header_lines = []
        if "x-robots-tag" in fetched.headers:
            header_lines = [value.decode("latin-1") for value in fetched.values(b"x-robots-tag")]
        said = directives(document, header_lines, self.our_names)
        if document:
            document.directives = said
        options = self.options
        # `keep_noindex` asks for nofollow to be obeyed, whatever `ignore_robots` would imply.
        ignores = options.ignore_page_robots or (options.ignore_robots and not options.keep_noindex)
        return frozenset() if ignores else said

    def refuse_noindex(self, visit: Visit, obeyed: frozenset[str]) -> None:
        """A seed is stored whatever it says: it was asked for by name."""
        if "noindex" in obeyed and visit.lease.depth > 0 and not self.options.keep_noindex:
            reason = "the page says noindex (`ignore_page_robots` stores it)"
            raise Failure("noindex", reason, status=visit.status)
