"""The seeds of a recrawl, which ask again for everything in an earlier folder."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

from crawler import limits
from crawler.fetch.guard import is_loopback
from crawler.model.leases import Seed
from crawler.model.options import Options
from crawler.output.read.previous import PreviousFolder
from crawler.output.validators import conditions_for, headers_digest, title_digest
from crawler.urls.normalise import key, request_url
from crawler.urls.page_links import LinkingPage, Outlink
from crawler.urls.parts import site_of
from crawler.urls.scope import LinkRules

_MOST_KNOWN_LINKS = 200_000
_LINKS_A_BATCH = 4000
_UNKNOWN = 2**31
_NOT_FOLLOWED = -1


@dataclass(slots=True)
class LinkBatch:
    """Links of earlier pages: those to queue, and the hashes of those that each rule keeps out."""

    seeds: list[Seed] = field(default_factory=list)
    skipped: defaultdict[str, list[bytes]] = field(default_factory=lambda: defaultdict(list))
    size: int = 0


def _known(locator: str, page: dict[str, Any], reusable: bool) -> dict[str, Any]:
    """What a worker needs in order to tell that the page is unchanged, or has moved."""
    known = {
        "at": locator,
        "final_url": page["final_url"],
        "conditions": {},
        "body_hash": page["body_hash"],
        "content_key": page.get("content_key"),
        "size": page["size"],
        "title": title_digest(page["title"]),
    }
    # An unchanged script shell may draw something new, and a failed step deserves another try.
    settled = page["rendered_with"] == "http" and not (
        page.get("needs_browser") or page.get("extraction_error")
    )
    if reusable and settled:
        known |= {"conditions": conditions_for(page["headers"]), "headers": headers_digest(page["headers"])}
    return known


class EarlierCrawl:
    """The seeds for one recrawl of `folder`. With `trust`, earlier seeds on loopback may be asked again."""

    def __init__(self, folder: PreviousFolder, options: Options, rules: LinkRules, *, trust: bool) -> None:
        self._folder, self._options, self._rules, self._trust = folder, options, rules, trust
        earlier = folder.options
        self._same_scope = earlier is not None and all(
            getattr(earlier, name) == getattr(options, name)
            for name in ("scope", "only_under_seed", "external_links")
        )
        self._is_shallower = earlier is None or options.depth_limit < earlier.depth_limit
        self._link_depths = array("i")
        """For each earlier page, the depth of its links."""
        self._action_links: dict[int, list[str]] = {}
        """By a page's place in the folder, its links that are marked as actions."""
        self._redirect_targets: set[str] = set()
        self._offered: dict[str, int] = {}
        """The least depth at which some URLs were offered. Navigation links recur on every page."""

    def seeds(self) -> Iterator[Seed]:
        """Its pages and then its discards, each at its old depth."""
        reusable = self._folder.is_shaped_like(self._options)
        for place, (locator, page, _) in enumerate(self._folder.pages()):
            yield from self._page_seeds(page, _known(locator, page, reusable))
            self._link_depths.append(_NOT_FOLLOWED if page.get("nofollow") else page["depth"] + 1)
            if "action_links" in page:
                self._action_links[place] = page["action_links"]
            if page["final_url"] != page["url"]:
                self._redirect_targets.add(page["final_url"])
        for discard in self._folder.discards():
            is_dead = discard["outcome"] == "http_error" and discard.get("status_code") in (404, 410)
            if discard["depth"] == 0 or not is_dead:  # a dead URL is asked for while a page links to it
                yield self._discard_seed(discard)

    def links(self, scope_keys: frozenset[str] | None) -> Iterator[LinkBatch]:
        """The links of its pages, since an unchanged page is not parsed. Call it after `seeds`.

        `scope_keys` are those of all the seeds. Without them the frontier judges each link's scope.
        """
        batch = LinkBatch()
        for place, (depth, page) in enumerate(zip(self._link_depths, self._folder.link_graph(), strict=True)):
            if depth == _NOT_FOLLOWED:
                continue
            acting = set(self._action_links.get(place, ()))
            if links := self._new_links(page.get("outlinks", []), depth, acting):
                linking = LinkingPage(
                    options=self._options,
                    rules=self._rules,
                    url=page.get("final_url", page["url"]),
                    link_depth=depth,
                    acting=acting,
                    scope_keys=scope_keys,
                )
                self._add_links(batch, linking, links)
            if batch.size >= _LINKS_A_BATCH:
                yield batch
                batch = LinkBatch()
        yield batch

    def _add_links(self, batch: LinkBatch, page: LinkingPage, links: list[Outlink]) -> None:
        offered, skipped = page.sort(links)
        rank, query_mode = min(page.link_depth, limits.MAX_RANK), self._options.query
        batch.size += len(links)
        batch.seeds += [Seed(link._replace(rank=rank)) for link in offered.values()]
        for rule, urls in skipped.items():
            batch.skipped[rule] += [key(url, query_mode) for url in urls]

    def _new_links(self, outlinks: list[str], depth: int, acting: set[str]) -> list[Outlink]:
        """Those of a page's links that were not yet offered at this depth. From now on they count as that."""
        offered, query_mode = self._offered, self._options.query
        if len(offered) > _MOST_KNOWN_LINKS:
            offered.clear()
        links = [
            (position, written, request_url(written, query_mode))
            for position, written in enumerate(outlinks[: limits.LINKS_PER_PAGE])
            if offered.get(written, _UNKNOWN) > depth and written not in self._redirect_targets
        ]
        for _, written, _ in links:
            if written not in acting:  # another page may have the same link unmarked
                offered[written] = depth
        return links

    def _page_seeds(self, page: dict[str, Any], known: dict[str, Any]) -> Iterator[Seed]:
        # Sitemaps and pagination lead past the depth limit, so only a lowered limit keeps a page out.
        deepest = max(self._options.depth_limit, 1 if self._options.sitemaps else 0)
        is_too_deep = self._is_shallower and page["depth"] > deepest
        seed = self._seed(page["url"], page["depth"], is_too_deep=is_too_deep)
        link = seed.link
        if self._same_scope:  # it is in scope, even if a seed that is down cannot redirect to its site
            link = link._replace(scope_key="")
        if not (link.rule or link.scope_key) and len(self._offered) < _MOST_KNOWN_LINKS // 2:
            self._offered[link.url] = link.depth
        seed = seed._replace(link=link, previous=orjson.dumps(known))
        yield seed
        if page["depth"] == 0 and page["final_url"] != page["url"]:
            yield seed._replace(scope_key=self._rules.scope_key(page["final_url"], page["url"]))

    def _discard_seed(self, discard: dict[str, Any]) -> Seed:
        depth = discard["depth"]
        seed = self._seed(
            discard["url"], depth, is_too_deep=self._is_shallower and depth > self._options.depth_limit
        )
        if discard["outcome"] in ("duplicate", "moved"):  # going last, it cannot take its original's place
            return seed._replace(link=seed.link._replace(rank=limits.MAX_RANK))
        return seed

    def _seed(self, url: str, depth: int, *, is_too_deep: bool) -> Seed:
        url = request_url(url, self._options.query)
        link = self._rules.page_link(url, depth=depth, rule="depth" if is_too_deep else "")
        if depth > limits.MAX_RANK:
            link = link._replace(rank=limits.MAX_RANK)
        if depth > 0:
            return Seed(link)
        site = site_of(url)
        trusted = site.host if self._trust and is_loopback(site.host) else ""
        return Seed(link._replace(scope_key="", rule=""), link.scope_key, trusted, site.origin, remember=True)
