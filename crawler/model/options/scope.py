"""Which pages are crawled, and in what order."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from crawler.model.expressions import check_expressions
from crawler.model.options.group import Count, Heading, OptionGroup
from crawler.model.options.tags import ADJUSTABLE, MAP, SCRAPE, SHAPES_CONTENT, Added, Api

USUAL_DEPTH = 25

Scope = Literal["origin", "host", "domain", "any"]
QueryMode = Literal["normalise", "strip", "keep"]


def _check_globs(globs: tuple[str, ...]) -> tuple[str, ...]:
    for glob in globs:
        if not glob.startswith(("/", "**")):
            raise ValueError(f"{glob!r} must match a whole path: start it with / or **/")
    return globs


Globs = Annotated[tuple[str, ...], AfterValidator(_check_globs)]
Expressions = Annotated[tuple[str, ...], AfterValidator(check_expressions)]


class ScopeOptions(OptionGroup):
    heading = Heading.SCOPE

    max_pages: Annotated[Count | None, MAP, ADJUSTABLE, Api()] = None
    """Stop at exactly this many pages. Raise it and run again to go on."""
    max_pages_per_domain: Annotated[Count | None, MAP, ADJUSTABLE, Api()] = None
    """Most pages from one domain. Also bounds what is queued for it."""
    max_depth: Annotated[Annotated[int, Field(ge=0, le=500)] | None, MAP, Api()] = None
    """Most link hops from a seed. Redirects add none. Unless given, 25 and any amount of pagination."""
    scope: Annotated[Scope, MAP, Api()] = "host"
    """Follow links that share this with a seed. host ignores a leading www."""
    only_under_seed: Annotated[bool, MAP, Api(), Added(before=False)] = False
    """Follow only links under a seed's own path, or under the path that it redirects to."""
    external_links: Annotated[bool, Api(), Added(before=False)] = False
    """Also store the pages of other sites that the crawled pages link to. Their links are not followed."""
    separate_seeds: Annotated[bool, Api(), Added(before=False)] = False
    """Store a page for each seed, even if several redirect to one URL."""
    include_paths: Annotated[Globs, MAP, Api()] = ()
    """Follow only paths that match one of these globs, such as `/docs/**`."""
    exclude_paths: Annotated[Globs, MAP, Api()] = ()
    """Never follow paths that match one of these globs."""
    include_urls: Annotated[Expressions, MAP, Api(), Added(before=[])] = ()
    """Follow only URLs in which one of these regular expressions is found, query included."""
    exclude_urls: Annotated[Expressions, MAP, Api(), Added(before=[])] = ()
    """Never follow URLs in which one of these regular expressions is found."""
    include_path_patterns: Annotated[Expressions, MAP, Api(), Added(before=[])] = ()
    """Follow only URLs in whose path one of these regular expressions is found, such as `^/docs/`."""
    exclude_path_patterns: Annotated[Expressions, MAP, Api(), Added(before=[])] = ()
    """Never follow URLs in whose path one of these regular expressions is found."""
    query: Annotated[QueryMode, SCRAPE, MAP, Api()] = "normalise"
    """normalise drops tracking and session parameters, strip drops the query, keep leaves it."""
    documents: Annotated[bool | None, SCRAPE, MAP, Api(), Added(before=False)] = None
    """Read PDF, Office, EPUB, text and Markdown files as pages. On by default with a text format."""
    follow_binary: Annotated[bool, SHAPES_CONTENT, Api()] = False
    """Also fetch PDFs, images and other non-HTML, saved under files/."""
    ignore_page_robots: Annotated[bool, MAP, SHAPES_CONTENT, Api(), Added(before=False)] = False
    """Store noindex pages and follow the links of nofollow pages: for your own sites."""
    keep_noindex: Annotated[bool, MAP, SHAPES_CONTENT, Api(), Added(before=True)] = False
    """Store noindex pages, but still obey nofollow."""
    keep_duplicates: Annotated[bool, MAP, Api(), Added(before=True)] = False
    """Store every URL, even if another on its domain has the same content."""
    follow_actions: Annotated[bool, Added(before=True)] = False
    """Also request links that act, such as those that log out, delete or add to a cart."""
    skip_fruitless: Annotated[bool, MAP, Api(), Added(before=False)] = True
    """Stop requesting a shape of URL that gives only noindex pages, duplicates, views or empty dates."""
    exhaustive: Annotated[bool, MAP, Api(), Added(before=False)] = False
    """Request every URL down to the depth limit, even of a fruitless shape or one that looks like a trap."""
    sitemaps: Annotated[bool, Api()] = False
    """Also queue the URLs in the sites' sitemaps."""
    strategy: Annotated[Literal["bfs", "dfs", "best-first"], MAP, Api()] = "bfs"
    """The order of the crawl. best-first needs a topic."""
    topic: Annotated[str | None, MAP, SHAPES_CONTENT, Api()] = None
    """Words that describe what you are after, for best-first and the relevance filter."""
    min_relevance: Annotated[Annotated[float, Field(ge=0, le=1)] | None, MAP, SHAPES_CONTENT, Api()] = None
    """Discard pages whose BM25 relevance to the topic, from 0 to 1, is under this."""

    @property
    def depth_limit(self) -> int:
        return USUAL_DEPTH if self.max_depth is None else self.max_depth

    @property
    def learns_shapes(self) -> bool:
        return self.skip_fruitless and not self.exhaustive

    @model_validator(mode="after")
    def _check_topic(self) -> Self:
        if self.topic is None:
            if self.strategy == "best-first":
                raise ValueError("`strategy` best-first needs `topic`")
            if self.min_relevance is not None:
                raise ValueError("`min_relevance` needs `topic`")
        elif not any(map(str.isalnum, self.topic)):
            raise ValueError("`topic` must hold at least one word")
        return self
