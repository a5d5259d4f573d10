"""From the links that a visit finds to what the frontier is offered."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from crawler import limits
from crawler.content import link_hints
from crawler.content.document import Document, body_of
from crawler.content.own_content import OwnContent
from crawler.model.leases import Link
from crawler.model.options import Options
from crawler.model.options.scope import USUAL_DEPTH
from crawler.model.reports import FiltersTried, LinksFound, LinksSkipped, PaginationFound, SeedRedirected
from crawler.plugins.protocols import Strategy
from crawler.urls.normalise import key, request_url
from crawler.urls.page_links import LinkingPage, Outlink
from crawler.urls.parts import site_of
from crawler.urls.scope import LinkRules
from crawler.urls.sections import enclosing_keys
from crawler.visit.failure import Failure
from crawler.visit.idle_filters import FilterWatch
from crawler.visit.known_links import NOT_FOLLOWED, UNKNOWN, KnownLinks
from crawler.visit.visitor import Visit

_LINKS_A_REPORT = 1000
_DEPTH_LEFT_FOR_ITEMS = 5
"""However far on a page of a listing is, this many hops can be made from it."""
_REDIRECT_REFUSALS = {
    "scope": "is out of scope",
    "path": "a filter on paths or URLs leaves out",
    "action": "would log out, delete, buy or the like",
    "link_filter": "a LinkFilter plug-in rejects",
}


def _offer(visit: Visit, links: Sequence[Link]) -> None:
    """In several reports if they are many, so that a huge page does not block Redis."""
    for start in range(0, len(links), _LINKS_A_REPORT):
        visit.reports.append(LinksFound(visit.lease, links[start : start + _LINKS_A_REPORT]))


@dataclass(frozen=True, kw_only=True)
class LinkQueuer:
    """Applies one crawl's rules and strategy to links."""

    options: Options
    rules: LinkRules
    strategy: Strategy | None
    """None stands for bfs, which needs no link text and no call."""
    known: KnownLinks
    is_seed_scope: Callable[[str], Awaitable[bool]]
    """Asks the frontier whether a scope key is that of a seed."""

    @cached_property
    def _filters(self) -> FilterWatch:
        return FilterWatch(self.options)

    def _try_filters(self, visit: Visit, urls: Iterable[str]) -> None:
        """Tell the frontier what has changed, and tell it again where that may have been lost."""
        lease, filters = visit.lease, self._filters
        if not filters.findings:
            return
        own = (
            url
            for url in urls
            if lease.depth == 0 or lease.kind == "sitemap" or site_of(url).domain == lease.domain
        )
        has_changed = filters.excuse_all() if lease.previous else filters.try_urls(own)
        if has_changed or lease.lapses or not self.known.depths(lease):
            visit.reports.append(FiltersTried(lease, list(filters.findings.values())))

    async def prepare(self, visit: Visit) -> None:
        """Call before the request, so that no parsed page waits for Redis."""
        self._try_filters(visit, [visit.url] if visit.lease.depth == 0 or visit.lease.target else ())
        if self._may_judge_scope(visit):
            await self.known.load_scope(visit.lease)

    def queue_page_links(self, visit: Visit, document: Document, *, nofollow: bool) -> list[str]:
        """Offer the page's links, less those that the frontier has already had from this worker.

        Returns the links that its markup marks as actions, unless all its links were known without that.
        """
        depth = visit.lease.depth + 1
        if depth == 1 and visit.lease.target and self.options.only_under_seed:
            self.widen_scope(visit)  # before the links into its subfolders are judged
        unknown = self._unknown_links(visit, document, NOT_FOLLOWED if nofollow else depth)
        if not unknown:
            return []
        self._try_filters(visit, (url for _, _, url in unknown))
        hints = link_hints.hints(document)
        page = LinkingPage(
            options=self.options,
            rules=self.rules,
            url=document.url,
            link_depth=depth,
            acting=hints.acting,
            scope_keys=self.known.scope_keys(visit.lease) if self._may_judge_scope(visit) else None,
            own_key=self.rules.scope_key(document.url),
            nofollow=nofollow,
        )
        offered, skipped = page.sort(unknown)
        for written in hints.suspicious.intersection(offered):
            offered[written] = offered[written]._replace(suspicion=1)
        for rule, urls in skipped.items():
            self._count_as_skipped(visit, rule, urls)
        texts = self._link_texts(document)
        _offer(visit, [self._ranked(link, texts.get(written, "")) for written, link in offered.items()])
        return sorted(hints.acting)

    def _unknown_links(self, visit: Visit, document: Document, depth: int) -> list[Outlink]:
        """The links that were not yet offered at this depth."""
        known, query_mode = self.known.depths(visit.lease), self.options.query
        return [
            (position, written, url)
            for position, written in enumerate(document.outlinks)
            if known.get(written, UNKNOWN) > depth
            and known.get(url := request_url(written, query_mode), UNKNOWN) > depth
        ]

    def _may_judge_scope(self, visit: Visit) -> bool:
        """Whether the worker would judge the page's links by the seeds' scope keys as the frontier would."""
        options = self.options
        seeds_may_widen_it = visit.lease.depth == 0 and options.depth_limit > 0
        return not (seeds_may_widen_it or options.only_under_seed or options.external_links)

    def _count_as_skipped(self, visit: Visit, rule: str, urls: list[str]) -> None:
        for start in range(0, len(urls), _LINKS_A_REPORT):
            some = urls[start : start + _LINKS_A_REPORT]
            hashes = [key(url, self.options.query) for url in some]
            visit.reports.append(LinksSkipped(visit.lease, rule=rule, urls=some, url_hashes=hashes))

    def queue_pagination(self, visit: Visit, document: Document, neighbours: Sequence[str]) -> None:
        """Near the usual depth limit, offer a listing's other pages at the depth of this one."""
        depth = visit.lease.depth
        if self.options.max_depth is not None or depth < USUAL_DEPTH - _DEPTH_LEFT_FOR_ITEMS:
            return
        written = link_hints.pagination(document).union(neighbours)
        acting = link_hints.hints(document).acting
        urls = sorted({request_url(url, self.options.query) for url in written - acting})[:_LINKS_A_REPORT]
        links = [self.rules.page_link(url, depth=depth) for url in urls]
        if links := [link for link in links if link.domain == visit.lease.domain]:
            gist = OwnContent(document, body_of(document)).gist(written)
            visit.reports.append(PaginationFound(visit.lease, gist=gist, links=links))

    def canonical_link(self, visit: Visit, canonical: str) -> Link | None:
        """The link for the URL that a page names as its own, if that is another that the crawl may store."""
        url, query_mode = request_url(canonical, self.options.query), self.options.query
        if url == visit.url or site_of(url).origin != site_of(visit.url).origin:
            return None
        link = self.rules.page_link(url, depth=visit.lease.depth, in_scope=self.rules.scope_key(url))
        own_hashes = [key(request_url(own, query_mode), query_mode) for own in (visit.url, visit.lease.url)]
        return None if link.rule or link.url_hash in own_hashes else link

    def queue_sitemap_entries(self, visit: Visit, urls: Sequence[str]) -> None:
        """A sitemap's URLs have depth 1, whatever the depth limit is."""
        links = [self.rules.page_link(request_url(url, self.options.query), depth=1) for url in urls]
        self._try_filters(visit, (link.url for link in links))
        _offer(visit, [self._ranked(link, "") for link in links])

    def queue_sitemaps(self, visit: Visit, urls: Sequence[str]) -> None:
        """Offer a seed's sitemaps, or those that an index lists."""
        if visit.lease.kind == "sitemap":
            nesting, index_url = visit.lease.depth + 1, visit.url
        else:
            nesting, index_url = 0, None
        _offer(visit, [self.rules.sitemap_link(url, nesting=nesting, index_url=index_url) for url in urls])

    def widen_scope(self, visit: Visit) -> None:
        """Let the site where a seed's redirects have ended join the scope."""
        if self.options.scope != "any":
            visit.reports.append(
                SeedRedirected(visit.lease, self.rules.scope_key(visit.url, visit.lease.url))
            )

    async def check_redirect(self, visit: Visit, target: str) -> None:
        """Raise Failure if the crawl would not follow a link to `target` either."""
        self._try_filters(visit, [target])
        stays = self.rules.scope_key(target) == self.rules.scope_key(visit.url)
        in_scope = stays or self.options.external_links or await self._is_in_scope(target)
        rule = self.rules.rule_by_url(target) if in_scope else "scope"
        if rule == "binary":
            raise Failure("not_html", f"it redirects to {target}, which is not HTML", status=visit.status)
        if rule in _REDIRECT_REFUSALS:
            reason = f"it redirects to {target}, which {_REDIRECT_REFUSALS[rule]}"
            raise Failure("redirect_out_of_scope", reason, status=visit.status)

    async def is_external(self, visit: Visit) -> bool:
        """Whether the page is in the crawl only because of `external_links`."""
        return (
            self.options.external_links and visit.lease.depth > 0 and not await self._is_in_scope(visit.url)
        )

    async def _is_in_scope(self, url: str) -> bool:
        for scope_key in enclosing_keys(self.rules.scope_key(url)):
            if await self.is_seed_scope(scope_key):
                return True
        return False

    def _link_texts(self, document: Document) -> dict[str, str]:
        if self.strategy is None:
            return {}
        from crawler.content.links import anchor_texts

        return anchor_texts(document)

    def _ranked(self, link: Link, text: str) -> Link:
        if self.strategy is None:
            return link
        rank = int(self.strategy.rank(link.url, text, link.depth))
        return link._replace(rank=min(max(rank, 0), limits.MAX_RANK))
