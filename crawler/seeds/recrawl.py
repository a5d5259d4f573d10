"""The seeds of a recrawl, which ask again for everything in an earlier folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from crawler import limits
from crawler.content.document import Document
from crawler.content.fingerprint import fingerprint
from crawler.fetch.guard import is_loopback
from crawler.model.leases import Seed
from crawler.model.options import Options
from crawler.output.read.previous import PreviousFolder
from crawler.urls.normalise import request_url
from crawler.urls.parts import site_of
from crawler.urls.scope import LinkRules

_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}


def _known(locator: str, page: dict[str, Any], reusable: bool) -> dict[str, Any]:
    """What a worker needs in order to ask for the page conditionally, and to tell whether it changed."""
    # An unchanged script shell may draw something new, and a failed step deserves another try.
    settled = page["rendered_with"] == "http" and not (
        page.get("needs_browser") or page.get("extraction_error")
    )
    headers = page["headers"] if reusable and settled else {}
    return {
        "at": locator,
        "final_url": page["final_url"],
        "conditions": {
            ask: headers[name] for name, ask in _VALIDATORS.items() if _is_plain(headers.get(name))
        },
        "body_hash": page["body_hash"],
        "content_hash": page.get("content_hash") or fingerprint(Document.stored(page)),
    }


def _is_plain(value: str | None) -> bool:
    return bool(value and value.isascii() and value.isprintable())


class EarlierCrawl:
    def __init__(self, directory: Path) -> None:
        self._folder = PreviousFolder(directory)

    def seeds(self, options: Options, rules: LinkRules) -> Iterator[Seed]:
        """Its pages, then its discards, then the links that it never got to, each at its old depth."""
        earlier_options = self._folder.options
        reusable = bool(earlier_options) and options.shapes_content_like(Options.from_stored(earlier_options))
        same_scope = earlier_options.get("scope") == options.scope

        def seed(
            url: str, depth: int, known: dict[str, Any] | None = None, *, is_duplicate: bool = False
        ) -> Seed:
            url = request_url(url, options.query)
            site = site_of(url)
            deepest = options.max_depth
            if known and options.sitemaps:  # a sitemap's URLs have depth 1, whatever the limit is
                deepest = max(deepest, 1)
            # What was a page is in scope, even if a seed that is down can no longer redirect to its site.
            in_scope = site.scope_key(options.scope) if known and same_scope and depth > 0 else None
            link = rules.page_link(
                url, depth=depth, in_scope=in_scope, rule="depth" if depth > deepest else ""
            )
            # Going after the earlier pages of its depth, a duplicate cannot take its original's place.
            rank = depth + 1 if is_duplicate else depth
            link = link._replace(rank=min(rank, limits.MAX_RANK))
            previous = orjson.dumps(known) if known else b""
            if depth > 0:
                return Seed(link, previous=previous)
            trusted = site.host if is_loopback(site.host) else ""
            return Seed(
                link._replace(scope_key="", rule=""), link.scope_key, trusted, site.origin, previous=previous
            )

        for locator, page, _ in self._folder.pages():
            made = seed(page["url"], page["depth"], _known(locator, page, reusable))
            yield made
            if page["depth"] == 0 and page["final_url"] != page["url"]:
                yield made._replace(scope_key=site_of(page["final_url"]).scope_key(options.scope))
        for discard in self._folder.discards():
            known = {"content_hash": discard["content_hash"]} if "content_hash" in discard else None
            yield seed(
                discard["url"], discard["depth"], known, is_duplicate=discard["outcome"] == "duplicate"
            )
        yield from (seed(url, depth) for url, depth in self._unvisited_links())

    def _unvisited_links(self) -> Iterator[tuple[str, int]]:
        """A 304 brings no links, so those of earlier pages are offered here."""
        landed = {
            page["final_url"] for _, page, _ in self._folder.pages() if page["final_url"] != page["url"]
        }
        recent: set[str] = set()  # navigation links recur on every page
        for _, page, outlinks in self._folder.pages():
            if len(recent) > 100_000:
                recent.clear()
            for url in () if page.get("nofollow") else outlinks[: limits.LINKS_PER_PAGE]:
                if url not in recent and url not in landed:
                    recent.add(url)
                    yield url, page["depth"] + 1
