"""Judging the links of a recrawl's earlier pages, as the visits to those pages did."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from crawler import limits
from crawler.model.leases import Seed
from crawler.model.options import Options
from crawler.urls.normalise import key, request_url
from crawler.urls.scope import LinkRules
from crawler.urls.sections import enclosing_keys

_MOST_ROOTS = 20_000


@dataclass(slots=True)
class LinkBatch:
    """Links of earlier pages: those to queue, and the hashes of those that each rule keeps out."""

    seeds: list[Seed] = field(default_factory=list)
    skipped: defaultdict[str, list[bytes]] = field(default_factory=lambda: defaultdict(list))
    size: int = 0


class LinkJudge:
    """`scope_keys` are those of all the seeds. Without them every link is left to the frontier."""

    def __init__(self, options: Options, rules: LinkRules, scope_keys: frozenset[str] | None) -> None:
        self._options, self._rules, self._scope_keys = options, rules, scope_keys
        self._is_root_in_scope = lru_cache(_MOST_ROOTS)(self._is_in_scope)

    def add(self, batch: LinkBatch, links: list[str], *, page_url: str, depth: int, acting: set[str]) -> None:
        """Add some links of one page to the batch. `acting` are those that it marks as actions."""
        rules, query_mode, external_links = self._rules, self._options.query, self._options.external_links
        is_by_section, rule_by_place = self._options.only_under_seed, rules.rule_by_place(depth=depth)
        batch.size += len(links)
        for written in links:
            url = request_url(written, query_mode)
            is_external = external_links and rules.is_on_other_site(url, page_url)
            if is_by_section:
                is_in_scope = self._is_in_scope(url)
            else:
                is_in_scope = self._is_root_in_scope(url[: url.index("/", 8) + 1])
            if not (is_in_scope or is_external):
                batch.skipped["scope"].append(key(url, query_mode))
                continue
            rule = rule_by_place or rules.rule_by_page(url, page_url, acts=written in acting)
            if rule and self._scope_keys is not None:
                batch.skipped[rules.rule_by_url(url) or rule].append(key(url, query_mode))
                continue
            link = rules.page_link(url, depth=depth, rule=rule)._replace(rank=min(depth, limits.MAX_RANK))
            batch.seeds.append(Seed(link._replace(scope_key="") if is_external else link))

    def _is_in_scope(self, url: str) -> bool:
        """True also if only the frontier can tell."""
        scope_key = self._rules.scope_key(url)
        if self._scope_keys is None or not scope_key:
            return True
        return not self._scope_keys.isdisjoint(enclosing_keys(scope_key))
