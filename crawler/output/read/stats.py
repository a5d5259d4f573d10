"""Figures about a crawl's output, and its broken links."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from crawler.errors import CrawlerError
from crawler.model.options import QueryMode
from crawler.model.records import Outcome
from crawler.output.ending import incomplete_reason
from crawler.output.lines import Line
from crawler.output.read.discards import Discards, standing_discards
from crawler.output.read.view import View
from crawler.urls.normalise import key, request_url, resolve
from crawler.urls.parts import site_of

BROKEN: frozenset[Outcome] = frozenset(
    {
        "http_error",
        "robots_unreachable",
        "discarded_after_retries",
        "timeout",
        "connection_error",
        "too_many_redirects",
    }
)


@dataclass(frozen=True, slots=True)
class Stats:
    """Statuses and depths are in rising order; domains and outcomes have the commonest first."""

    pages: int
    by_status: dict[int, int]
    by_depth: dict[int, int]
    by_domain: dict[str, int]
    mean_size: float
    """Of the pages' bodies, in bytes."""
    discarded: int
    by_outcome: dict[str, int]
    shipped_parts: list[int]
    """Finished parts that are no longer in the folder, and so are not counted."""
    incomplete: str | None = None
    """Why the crawl ended as incomplete, if it did."""


@dataclass(frozen=True, slots=True)
class BrokenLink:
    url: str
    outcome: str
    reason: str
    status_code: int | None
    pages: list[str] = field(default_factory=list)
    """The final URL of every page that holds the link."""


def _page_figures(line: Line, page: dict[str, Any]) -> tuple[int, int, str, int]:
    """A page's status, depth, domain and size."""
    try:
        size = page["size"] if "size" in page else len((page.get("html") or "").encode())
        domain = site_of(resolve(page.get("final_url") or page["url"]) or "").domain
        return int(page["status_code"]), int(page["depth"]), domain, int(size)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise line.bad("is not a page with an http(s) url, a status_code and a depth") from None


def summarise(path: Path) -> Stats:
    """Count an output folder, or one file of it."""
    view = View(path)
    if not (view.has("pages") or view.has("discarded")):
        raise CrawlerError(f"{path} holds neither pages nor discards: name the folder or its pages.jsonl")
    discards = Discards(view)
    statuses, depths, domains = Counter[int](), Counter[int](), Counter[str]()
    total_size = 0
    for line in view.lines("pages"):
        page = line.parse()
        status, depth, domain, size = _page_figures(line, page)
        statuses[status] += 1
        depths[depth] += 1
        domains[domain] += 1
        total_size += size
        discards.supersede(page["url"])
    outcomes = Counter(str(discard.get("outcome")) for discard in discards)
    return Stats(
        pages=statuses.total(),
        by_status=dict(sorted(statuses.items())),
        by_depth=dict(sorted(depths.items())),
        by_domain=dict(domains.most_common()),
        mean_size=total_size / max(statuses.total(), 1),
        discarded=outcomes.total(),
        by_outcome=dict(outcomes.most_common()),
        shipped_parts=view.shipped("pages", "discarded"),
        incomplete=incomplete_reason(path if path.is_dir() else path.parent),
    )


def broken_links(directory: Path) -> list[BrokenLink]:
    """Every failed URL that some page links to, in URL order. A file stands for its folder."""
    view = View(directory.parent if directory.is_file() else directory)
    if not (view.has("link_graph") and view.has("discarded")) or view.shipped("link_graph", "discarded"):
        raise CrawlerError(
            f"finding broken links needs all of link_graph and discarded, and {view.path} lacks some: "
            "name the output folder, with those files or parts put back"
        )
    mode: QueryMode = view.state.options.get("query", "normalise") if view.state else "normalise"

    @lru_cache(maxsize=20_000)  # navigation links recur on every page
    def link_key(url: str) -> bytes:
        return key(request_url(url, mode), mode)

    broken = {
        link_key(each["url"]): BrokenLink(
            each["url"], each["outcome"], each.get("reason", ""), each.get("status_code")
        )
        for each in standing_discards(view)
        if each.get("outcome") in BROKEN
    }
    if not broken:
        return []
    for line in view.lines("link_graph"):
        page = line.parse()
        for found in broken.keys() & map(link_key, page.get("outlinks", ())):
            broken[found].pages.append(page.get("final_url") or page["url"])
    return sorted((link for link in broken.values() if link.pages), key=lambda link: link.url)


def pages_with_unchecked_links(directory: Path) -> int:
    """How many pages' links `broken_links` cannot know about, because of what those pages tell crawlers."""
    view = View(directory.parent if directory.is_file() else directory)
    unstored = sum(discard.get("outcome") == "noindex" for discard in standing_discards(view))
    marked = (line for line in view.lines("pages") if b'"nofollow":true' in line.data)
    return unstored + sum(bool(line.parse().get("nofollow")) for line in marked)
