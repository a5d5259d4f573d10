"""Which links a crawl follows. The workers, `map`, `why` and the recrawl all ask here."""

from collections.abc import Callable, Iterable, Sequence

from crawler import limits
from crawler.model.leases import SITEMAP_RANK, Link
from crawler.model.options import Options
from crawler.urls.documents import is_source_of
from crawler.urls.normalise import key, request_url
from crawler.urls.parts import site_of
from crawler.urls.rules import Rules
from crawler.urls.sections import enclosing_keys, scope_key_of


class LinkRules:
    """One crawl's rules for links. Each rule is named as in `SKIP_RULES`.

    A link is in scope if its scope key is that of a seed. The seeds' keys are in Redis, so a `Link`
    carries its key for the frontier to look up.
    """

    def __init__(self, options: Options, filters: Sequence[Callable[[str], bool]] = ()) -> None:
        self._options, self._filters = options, filters
        self._url_rules, self._depth_limit = Rules(options), options.depth_limit

    def scope_key(self, url: str, seed: str | None = None) -> str:
        """`seed` is one that redirected to `url`."""
        return scope_key_of(url, self._options, seed)

    def is_on_other_site(self, url: str, page_url: str) -> bool:
        scope = self._options.scope
        return site_of(url).scope_key(scope) != site_of(page_url).scope_key(scope)

    def rule_by_url(self, url: str) -> str | None:
        """The rule that keeps this request URL out wherever it is found, if one does."""
        if rule := self._url_rules.skip(url):
            return rule
        for accepts in self._filters:
            if not accepts(url):
                return "link_filter"
        return None

    def rule_by_place(self, *, depth: int, nofollow: bool = False, position: int = 0) -> str | None:
        """The rule that keeps out the `position`th link of a page, which would be queued at `depth`."""
        if position >= limits.LINKS_PER_PAGE:
            return "link_limit"
        if nofollow:
            return "nofollow"
        return "depth" if depth > self._depth_limit else None

    def rule_by_page(self, url: str, page_url: str, *, acts: bool = False) -> str | None:
        """The rule that keeps out a link because of what it is to the web page that has it."""
        if acts and not self._url_rules.may_act(url):
            return "action"
        return "source_copy" if self._url_rules.skips_copies and is_source_of(url, page_url) else None

    def page_link(
        self, url: str, *, depth: int, in_scope: str | None = None, rule: str | None = None
    ) -> Link:
        """The link to offer for a request URL.

        `in_scope` is a scope key that is known to be a seed's, which spares the frontier a look-up.
        `rule` is what `rule_by_place` said.
        """
        site = site_of(url)
        scope_key = (
            self.scope_key(url) if self._options.only_under_seed else site.scope_key(self._options.scope)
        )
        if scope_key == in_scope:
            scope_key = ""
        url_hash = key(url, self._options.query)
        rule = self.rule_by_url(url) or rule or ""
        return Link(url[: limits.URL_LENGTH], url_hash, site.domain, depth, depth, scope_key, rule)

    def sitemap_link(self, url: str, *, nesting: int = 0, index_url: str | None = None) -> Link:
        """The link to offer for a sitemap. robots.txt may name one anywhere, but an index may not."""
        url = request_url(url, "keep")
        site = site_of(url)
        is_elsewhere = index_url is not None and site.host != site_of(index_url).host
        scope_key = self.scope_key(url) if is_elsewhere else ""
        rule = "url_length" if len(url) > limits.URL_LENGTH else ""
        return Link(url, key(url, "keep"), site.domain, nesting, SITEMAP_RANK, scope_key, rule)


class SeedScope:
    """The seeds' scope keys in memory, for code that reads a crawl's records rather than its Redis."""

    def __init__(self, rules: LinkRules, seeds: Iterable[str] = ()) -> None:
        self._rules = rules
        self._keys = {rules.scope_key(seed) for seed in seeds}

    def add_seed(self, url: str, final_url: str) -> None:
        """Where a seed's redirects end joins the scope too."""
        self._keys |= {self._rules.scope_key(url), self._rules.scope_key(final_url, url)}

    def rule_by_url(self, url: str) -> str | None:
        """As `LinkRules.rule_by_url`, with the scope. Until a seed is known, nothing is out of it."""
        if self._keys and self._keys.isdisjoint(enclosing_keys(self._rules.scope_key(url))):
            return "scope"
        return self._rules.rule_by_url(url)
