"""Putting together the steps of one crawl's visits. Each step is given only what it needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from crawler.fetch.downloads import Downloads
from crawler.frontier.admin import Admin, StoredCrawl
from crawler.model.options import Options
from crawler.model.reports import Report
from crawler.plugins.builtin import AdaptivePace, DepthFirst
from crawler.plugins.collection import Plugins
from crawler.plugins.protocols import ContentFilter, RateLimiter, Strategy
from crawler.sitefiles.robots import product_token
from crawler.visit.extract import Extractor
from crawler.visit.job_client import JobClient
from crawler.visit.known_links import KnownLinks
from crawler.visit.links import LinkQueuer
from crawler.visit.listing import ListingReader
from crawler.visit.model_line import ModelLine
from crawler.visit.origin import ProbeVisitor, RobotsVisitor
from crawler.visit.page import PageVisitor
from crawler.visit.page_robots import PageRobots
from crawler.visit.prefetch import PrefetchVisitor, ReplayVisitor
from crawler.visit.reading import BodyReader
from crawler.visit.render import Renderer
from crawler.visit.request import Requester
from crawler.visit.robots_rules import RobotsCache, RobotsRules, new_robots_cache
from crawler.visit.robots_turns import TurnTakingRobotsVisitor
from crawler.visit.session.guard import SessionGuard
from crawler.visit.session.jar import CookieJar
from crawler.visit.session.login import LoginVisitor
from crawler.visit.sitemap import SitemapVisitor
from crawler.worker.crawls import ServedCrawl
from crawler.worker.outbox import Outbox
from crawler.worker.transports import Transports


@dataclass(frozen=True, kw_only=True)
class CrawlAssembler:
    """Its fields are what a worker's crawls share. No step is given the assembler itself."""

    admin: Admin
    outbox: Outbox
    transports: Transports
    downloads: Downloads
    jobs: JobClient
    model: ModelLine
    known_links: KnownLinks
    report_now: Callable[[Report], None]
    run_key: str = field(repr=False)
    robots_cache: RobotsCache = field(default_factory=new_robots_cache)

    def assemble(self, stored: StoredCrawl, options: Options, plugins: Plugins) -> ServedCrawl:
        admin, name = self.admin, stored.name
        transport = self.transports.for_crawl(plugins)
        jar = CookieJar(options, self.run_key)
        requester = Requester(
            options, transport, _rate_limiter(options, plugins), self.report_now, self.downloads, jar
        )
        robots = RobotsRules(
            options=options, cache=self.robots_cache, load=partial(admin.robots_txt, stored.identity)
        )
        links = LinkQueuer(
            options=options,
            rules=plugins.link_rules(options),
            strategy=_strategy(options, plugins),
            known=self.known_links,
            is_seed_scope=partial(admin.has, name, "scope"),
        )
        renderer = Renderer(
            options=options,
            jobs=self.jobs,
            jar=jar,
            crawl_id=stored.id,
            account=stored.account,
            only_here=stored.reserved,
            next_user_agent=requester.next_user_agent,
            challenges_browser=partial(admin.has, name, "challenging"),
            note_challenge=partial(admin.mark_challenging, name),
        )
        reader = BodyReader(options=options, jobs=self.jobs)
        pages = PageVisitor(
            options=options,
            page_robots=PageRobots(
                options, {token for agent in options.user_agents if (token := product_token(agent))}
            ),
            robots=robots,
            session=SessionGuard(options, jar),
            requester=requester,
            reader=reader,
            listings=ListingReader(options=options, reader=reader, links=links),
            renderer=renderer,
            links=links,
            content_filters=_content_filters(options, plugins),
            extractor=Extractor(
                options=options,
                jobs=self.jobs,
                model=self.model,
                report_now=self.report_now,
                can_retry_later=stored.drainer != "transient",
            ),
            enrichers=plugins.enrichers,
        )
        robots_visitor = RobotsVisitor(options=options, requester=requester, rules=robots)
        if stored.drainer == "transient":
            robots_visitor = TurnTakingRobotsVisitor(
                options=options, requester=requester, rules=robots, ask_turn=partial(admin.robots_turn, name)
            )
        return ServedCrawl(
            options=options,
            transport=transport,
            frontier=plugins.wrap(self.outbox),
            pages=pages,
            replays=ReplayVisitor(options=options, pages=pages, downloads=self.downloads),
            visitors={
                "page": pages,
                "prefetch": PrefetchVisitor(options=options, pages=pages),
                "robots": robots_visitor,
                "probe": ProbeVisitor(options=options, requester=requester),
                "login": LoginVisitor(options=options, requester=requester),
                "sitemap": SitemapVisitor(options=options, requester=requester, robots=robots, links=links),
            },
        )


def _rate_limiter(options: Options, plugins: Plugins) -> RateLimiter:
    return plugins.rate_limiter or AdaptivePace(
        floor=options.domain_delay_seconds,
        first=options.domain_backoff_seconds,
        most=options.backoff_max_seconds,
    )


def _strategy(options: Options, plugins: Plugins) -> Strategy | None:
    """None stands for bfs."""
    if plugins.strategy:
        return plugins.strategy
    if options.strategy == "best-first":
        from crawler.content.relevance import BestFirst

        return BestFirst(options.topic or "")
    return DepthFirst() if options.strategy == "dfs" else None


def _content_filters(options: Options, plugins: Plugins) -> tuple[ContentFilter, ...]:
    """A topic alone implies the relevance filter, unless it serves best-first or a plug-in filters."""
    threshold = options.min_relevance
    is_implied = options.strategy != "best-first" and not plugins.content_filters
    if not options.topic or (threshold is None and not is_implied):
        return plugins.content_filters
    from crawler.content.relevance import DEFAULT_THRESHOLD, Bm25Filter

    relevance = Bm25Filter(options.topic, DEFAULT_THRESHOLD if threshold is None else threshold)
    return relevance, *plugins.content_filters
