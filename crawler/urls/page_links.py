"""Sorting one page's links into those to offer to the frontier and those that are only counted."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from crawler.model.leases import Link
from crawler.model.options import Options
from crawler.urls.scope import LinkRules
from crawler.urls.sections import enclosing_keys

Outlink = tuple[int, str, str]
"""A link's position on its page, its spelling there, and its request URL."""


class SortedLinks(NamedTuple):
    offered: dict[str, Link]
    """By their spelling on the page."""
    skipped: dict[str, list[str]]
    """The request URLs that each rule keeps out."""


@dataclass(slots=True, kw_only=True)
class LinkingPage:
    """A page that was just read, or one of a recrawl's previous folder, as the rules for links see it."""

    options: Options
    rules: LinkRules
    url: str
    link_depth: int
    acting: Collection[str]
    """The spellings of the links that its markup marks as actions."""
    scope_keys: frozenset[str] | None
    """Those of all the seeds. Without them every link is offered, for the frontier to judge its scope."""
    own_key: str | None = None
    """Its own scope key, if that is known to be in scope."""
    nofollow: bool = False

    def sort(self, outlinks: Iterable[Outlink]) -> SortedLinks:
        rules, depth, knows_scope = self.rules, self.link_depth, self.scope_keys is not None
        offered, skipped = {}, defaultdict[str, list[str]](list)
        in_scope_by_root: dict[str, str | None] = {}
        for position, written, url in outlinks:
            root = url if self.options.only_under_seed else url[: url.index("/", 8)]
            if root not in in_scope_by_root:
                in_scope_by_root[root] = self._key_in_scope(url)
            in_scope = in_scope_by_root[root]
            if knows_scope and in_scope is None:
                skipped["scope"].append(url)
                continue
            rule = rules.rule_by_place(depth=depth, nofollow=self.nofollow, position=position)
            rule = rule or rules.rule_by_page(url, self.url, acts=written in self.acting)
            if knows_scope and rule:
                skipped[rules.rule_by_url(url) or rule].append(url)
            else:
                offered[written] = rules.page_link(url, depth=depth, in_scope=in_scope, rule=rule)
        return SortedLinks(offered, skipped)

    def _key_in_scope(self, url: str) -> str | None:
        """The link's scope key, if the link is known to be in scope."""
        scope_key = self.rules.scope_key(url)
        if not scope_key or scope_key == self.own_key:
            return scope_key
        if self.options.external_links and self.rules.is_on_other_site(url, self.url):
            return scope_key
        if self.scope_keys and not self.scope_keys.isdisjoint(enclosing_keys(scope_key)):
            return scope_key
        return None
