"""Finding the filters that matched none of a crawl's URLs, and what was probably meant."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from crawler.frontier.status import CrawlStatus
from crawler.model.options import Options
from crawler.output.read.reader import read
from crawler.urls.normalise import request_url
from crawler.urls.parts import site_of
from crawler.urls.rules import UrlFilter

_KINDS = ("paths", "path_patterns", "urls")
_MOST_LINKS = 2_000_000
"""A crawl with more links than this gets no report, rather than a wait at its end."""
_SPECIAL = re.compile(r"[.^$*+?()\[\]{}|\\]")


class Pattern(NamedTuple):
    kind: str
    """One of _KINDS."""
    text: str


def idle_filters(directory: Path, options: Options, status: CrawlStatus) -> list[str]:
    """One message for each filter that matches no URL which the crawl in `directory` met."""
    # The folder does not say what a sitemap or feed that was a seed listed, only what was stored of it.
    may_have_excluded = "listing" in status.discards and "path" in status.skipped and not options.sitemaps
    given = [
        (verb, Pattern(kind, text))
        for verb in (("include",) if may_have_excluded else ("include", "exclude"))
        for kind in _KINDS
        for text in getattr(options, f"{verb}_{kind}")
    ]
    if not given:
        return []
    unmatched = {pattern: _matcher(pattern) for _, pattern in given}
    urls: set[str] = set()
    links = _links(directory, options)
    for link in islice(links, _MOST_LINKS):
        if link not in urls:
            urls.add(link)
            url = request_url(link, options.query)
            unmatched = {pattern: matches for pattern, matches in unmatched.items() if not matches(url)}
            if not unmatched:
                return []
    if next(links, None) or not urls:
        return []
    return [_message(verb, pattern, urls) for verb, pattern in given if pattern in unmatched]


def _links(directory: Path, options: Options) -> Iterator[str]:
    """What sitemaps listed, and each page's URL and links within its domain."""
    for sitemap in read(directory, "sitemaps") if options.sitemaps else ():
        yield from (entry["url"] for entry in sitemap["urls"])
    for page in read(directory, "link_graph"):
        domain = site_of(page["url"]).domain
        yield page["url"]
        yield from (url for url in page["outlinks"] if site_of(url).domain == domain)


def _matcher(pattern: Pattern) -> Callable[[str], bool]:
    return UrlFilter(*([pattern.text] if kind == pattern.kind else [] for kind in _KINDS)).matches


def _message(verb: str, pattern: Pattern, urls: set[str]) -> str:
    message = f"`{verb}_{pattern.kind}` '{pattern.text}' matched no URL"
    for hint, other in _likely_meant(pattern):
        try:
            example = min(filter(_matcher(other), urls), default=None)
        except ValueError:  # a glob need not be a regular expression
            continue
        if example:
            return f"{message}: {hint}. `{verb}_{other.kind}` '{other.text}' would match {example}"
    if pattern.kind != "urls" and "=" in pattern.text:
        return f"{message}: a path has no query, and `{verb}_urls` sees one"
    return f"{message}: check its spelling"


def _likely_meant(pattern: Pattern) -> Iterator[tuple[str, Pattern]]:
    """The usual mistakes, each with the filter that would mend it."""
    kind, text = pattern
    pieces = re.split(r"\*+", text.strip("*"))
    literal = ".*".join(_SPECIAL.sub(r"\\\g<0>", piece) for piece in pieces)
    if kind == "paths":
        yield "a glob must match the whole path", Pattern(kind, text.rstrip("/*") + "/**")
        yield "a glob must match the whole path", Pattern(kind, "**/" + text.lstrip("/*"))
    elif kind == "path_patterns":
        yield "a path has no host or query", Pattern("urls", text)
    if kind == "urls":
        yield "it is a regular expression, in which ? and * are special", Pattern(kind, literal)
        yield "it is searched in the whole URL", Pattern("path_patterns", text)
    else:
        yield "a path has no query", Pattern("urls", literal)
    if kind == "paths":
        yield "a glob is no regular expression", Pattern("path_patterns", text.lstrip("*"))
    yield "case counts", Pattern("urls", "(?i)" + (literal if kind == "paths" else text))
