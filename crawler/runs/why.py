"""What became of a URL, from a crawl's output folder and, if it is at hand, its Redis."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from crawler.errors import CrawlerError
from crawler.frontier.admin import Admin
from crawler.frontier.connection import RedisClient
from crawler.frontier.fruitless import shape_that_skipped
from crawler.frontier.status import crawl_status
from crawler.model.options import Options
from crawler.output.read.reader import read
from crawler.output.read.view import View
from crawler.output.write.folder import FolderInfo, describe
from crawler.urls.mentions import may_mention
from crawler.urls.normalise import key, request_url
from crawler.urls.parts import site_of
from crawler.urls.rules import SKIP_RULES
from crawler.urls.scope import LinkRules, SeedScope


@dataclass(frozen=True, slots=True)
class Explanation:
    url: str
    state: Literal["stored", "discarded", "waiting", "never queued"]
    rule: str | None
    """The discard's outcome or the skip rule, if one decided it."""
    detail: str
    linked_from: str | None
    """A page or sitemap that links to it."""
    linkers: tuple[str, ...] = ()
    """Every page that links to it."""


@dataclass(slots=True)
class _Traces:
    """Where the files mention the URL."""

    stored: dict[str, Any] | None = None
    discard: dict[str, Any] | None = None
    dead_end: dict[str, Any] | None = None
    """The discard of another URL, whose redirects ended at this one."""
    linkers: dict[str, int] = field(default_factory=dict)
    """The final URL of each page that links to it, with the link's place on that page."""
    spellings: set[str] = field(default_factory=set)
    """The request URLs that those links give."""
    sitemap: str | None = None


class _Folder:
    def __init__(self, directory: Path, options: Options, url: str) -> None:
        self._directory, self._options, self._url = directory, options, url
        wanted = key(url, options.query)
        self._is_it = lru_cache(50_000)(
            lambda other: key(request_url(other, options.query), options.query) == wanted
        )

    def traces(self) -> _Traces:
        traces, is_it = _Traces(), self._is_it
        may_hold_it = may_mention(self._url, self._options.query)
        lines = View(self._directory).lines("link_graph")
        for page in (line.parse() for line in lines if may_hold_it(line.data)):
            if is_it(page["url"]) or is_it(page["final_url"]):
                traces.stored = page
            elif (
                place := next((at for at, url in enumerate(page["outlinks"]) if is_it(url)), None)
            ) is not None:
                traces.linkers[page["final_url"]] = place
                traces.spellings.add(request_url(page["outlinks"][place], self._options.query))
        for discard in read(self._directory, "discarded"):
            if is_it(discard["url"]):
                traces.discard = discard
            elif "final_url" in discard and is_it(discard["final_url"]):
                traces.dead_end = discard
        for sitemap in read(self._directory, "sitemaps") if self._options.sitemaps else ():
            if any(is_it(entry["url"]) for entry in sitemap["urls"]):
                traces.sitemap = sitemap["url"]
        return traces

    def rule(self, traces: _Traces) -> str | None:
        """The skip rule, worked out again from the files."""
        rules = LinkRules(self._options)
        scope = SeedScope(rules)
        linkers_rules = []
        for stream in ("pages", "discarded"):
            for record in read(self._directory, stream):
                if record["depth"] == 0:
                    scope.add_seed(record["url"], record.get("final_url", record["url"]))
                if stream == "pages" and record["final_url"] in traces.linkers:
                    rule = rules.rule_by_place(
                        depth=record["depth"] + 1,
                        nofollow=record.get("nofollow", False),
                        position=traces.linkers[record["final_url"]],
                    )
                    linkers_rules.append(rule)
        if rule := scope.rule_by_url(self._url):
            return rule
        every_linker_is_barred = linkers_rules and all(linkers_rules) and not traces.sitemap
        return linkers_rules[0] if every_linker_is_barred else None

    def domain_is_full(self) -> bool:
        limit, domain = self._options.max_pages_per_domain, site_of(self._url).domain
        pages = read(self._directory, "link_graph")
        return (
            limit is not None and sum(site_of(page["final_url"]).domain == domain for page in pages) >= limit
        )


async def explain(directory: Path, url: str, server: RedisClient | None) -> Explanation:
    if (info := describe(directory)) is None:
        raise CrawlerError(f"{directory} is not an output folder: give the `output_dir` of a crawl")
    options = Options.from_stored(info.options)
    url = request_url(url, options.query)
    folder = _Folder(directory, options, url)
    traces = await asyncio.to_thread(folder.traces)  # a server has other callers
    return replace(await _explain(url, folder, traces, info, server), linkers=tuple(traces.linkers))


async def _explain(
    url: str, folder: _Folder, traces: _Traces, info: FolderInfo, server: RedisClient | None
) -> Explanation:
    options = Options.from_stored(info.options)
    linker = next(iter(traces.linkers), traces.sitemap)
    if page := traces.stored:
        redirect = f", which redirects to {page['final_url']}" if page["final_url"] != page["url"] else ""
        return Explanation(url, "stored", None, f"as {page['url']}{redirect}", linker)
    if discard := traces.discard:
        tries = f", after {discard['attempts']} attempts" if discard["attempts"] > 1 else ""
        return Explanation(url, "discarded", discard["outcome"], discard["reason"] + tries, linker)

    rule, crawl = None, server and await Admin(server).find(info.name)
    knows = bool(crawl and crawl.id == info.id)
    if server and knows:
        if shape := await shape_that_skipped(server, info.name, [url, *traces.spellings]):
            detail = f"{SKIP_RULES['fruitless']}: {shape.name} gave {shape.evidence}"
            return Explanation(url, "never queued", "fruitless", detail, linker)
        if await Admin(server).has(info.name, "seen", key(url, options.query)):
            status = await crawl_status(server, info.name, domains=0)
            why = (
                f"the crawl stopped first ({status.stop_reason})" if status.ended else "it is in the frontier"
            )
            return Explanation(url, "waiting", status.stop_reason, why, linker)
        rule = await Admin(server).skip_rule(info.name, key(url, options.query))
    if discard := traces.dead_end:
        return Explanation(url, "discarded", discard["outcome"], discard["reason"], linker or discard["url"])
    if rule := rule or await asyncio.to_thread(folder.rule, traces):
        return Explanation(url, "never queued", rule, SKIP_RULES[rule], linker)
    if linker and not knows:
        if folder.domain_is_full():
            detail = "its domain is at `max_pages_per_domain`; only the crawl's Redis knows if it was queued"
            return Explanation(url, "waiting", "max_pages_per_domain", detail, linker)
        return Explanation(url, "waiting", None, "it is linked, and has no record yet", linker)
    return Explanation(url, "never queued", None, "no crawled page links to it", linker)
