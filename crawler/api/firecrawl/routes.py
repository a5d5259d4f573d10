"""The /v1 and /v2 routes, in the shapes that Firecrawl's clients send and expect."""

import asyncio
from functools import partial
from typing import Annotated, Any, TypeVar, cast

from fastapi import APIRouter, Query, Request

from crawler.api.access import Caller, data_router
from crawler.api.bodies import BatchBody, CrawlBody, MapBody, ScrapeBody
from crawler.api.crawl import CrawlView
from crawler.api.dialects import Dialect, order_of
from crawler.api.firecrawl import shapes
from crawler.api.firecrawl.account import add_account_routes
from crawler.api.firecrawl.documents import document, documents
from crawler.api.policy import Order
from crawler.api.sent_urls import sent_urls
from crawler.api.waiting import while_caller_waits
from crawler.errors import UsageError
from crawler.model.options import Options
from crawler.urls.seeds import parse_seed
from crawler.wording import for_api

_NEVER = "9999-12-31T23:59:59Z"  # results do not expire, and the v1 client needs a date
_ERRORS_A_REPLY = 10_000  # the client reads only the first reply
_NOT_ERRORS = ("robots_disallowed", "duplicate", "filtered")
_STATUSES = {"running": "scraping", "paused": "scraping"}
Reply = TypeVar("Reply", shapes.Scraped, shapes.Mapped, shapes.JobStarted, shapes.ScrapedPage)


def _warned(reply: Reply, order: Order) -> Reply:
    if order.warning:
        reply["warning"] = order.warning
    return reply


def _present(**values: str | None) -> Any:
    """The keys that have a value. Firecrawl's v1 clients take a null key for one that is set."""
    return {name: value for name, value in values.items() if value}


def _started(request: Request, crawl_id: str, order: Order) -> shapes.JobStarted:
    url = request.url.replace(path=f"{request.url.path}/{crawl_id}", query="")
    reply: shapes.JobStarted = {"success": True, "id": crawl_id, "url": str(url)}
    return _warned(reply, order)


def _next(request: Request, cursor: str | None) -> str | None:
    if not cursor:
        return None
    return str(request.url.remove_query_params("skip").include_query_params(cursor=cursor))


def _job(
    crawl: CrawlView, dialect: Dialect, data: list[shapes.ScrapedPage], next_url: str | None
) -> shapes.Job:
    state = crawl.state
    status = "failed" if crawl.error else _STATUSES.get(crawl.status, crawl.status)
    expected = min(state.discovered - state.discarded, crawl.stored.options.max_pages or state.discovered)
    warnings = [crawl.warning]
    if state.status == "paused":
        warnings.append("the crawl is paused")
    if dialect == "v2":  # its client knows no `pending`, and shows a warning but no error
        status = "scraping" if status == "pending" else status
        warnings.append(crawl.error)
    job: shapes.Job = {
        "success": True,
        "id": crawl.id,
        "status": cast(Any, status),
        "total": state.pages if state.status == "completed" else expected,
        "completed": state.pages,
        "creditsUsed": state.credits_spent,
        "expiresAt": _NEVER,
        "data": data,
    }
    job.update(_present(error=crawl.error, warning="; ".join(filter(None, warnings)), next=next_url))
    return job


def _is_seed(url: str) -> bool:
    try:
        return bool(parse_seed(url))
    except UsageError:
        return False


def _add_starting_routes(router: APIRouter, dialect: Dialect) -> None:
    @router.post("/scrape")
    async def scrape(body: ScrapeBody, service: Caller, request: Request) -> shapes.Scraped:
        """One page. It costs one credit."""
        order = order_of(body, dialect)
        page = await while_caller_waits(request, partial(service.scrape, order))
        tags = Options.parse({name: order.options.get(name, ()) for name in ("include_tags", "exclude_tags")})
        data = await asyncio.to_thread(document, page.data | {"url": body.url}, tags, order.shown)
        reply: shapes.Scraped = {"success": True, "data": _warned(data, order)}
        return _warned(reply, order)

    @router.post("/map")
    async def map_site(body: MapBody, service: Caller, request: Request) -> shapes.Mapped:
        """A site's URLs, from its sitemaps and links. It costs nothing, but needs a key with credits."""
        order = order_of(body, dialect)
        found = await while_caller_waits(request, partial(service.map, order, body.search, body.limit))
        urls = [each.url for each in found]
        reply: shapes.Mapped = {"success": True, "links": urls, "data": {"links": urls}}
        if dialect == "v2":
            links: list[shapes.MappedLink] = [_present(url=each.url, lastmod=each.lastmod) for each in found]
            reply = {"success": True, "links": links}
        return _warned(reply, order)

    @router.post("/crawl")
    async def start_crawl(body: CrawlBody, service: Caller, request: Request) -> shapes.JobStarted:
        order = order_of(body, dialect)
        return _started(request, await service.start(order), order)

    @router.post("/batch/scrape")
    async def start_batch(body: BatchBody, service: Caller, request: Request) -> shapes.JobStarted:
        """A crawl of these URLs that follows no links."""
        order = order_of(body, dialect)
        order.is_batch = True
        order.options |= {"max_depth": 0, "separate_seeds": True}
        invalid = dict.fromkeys(url for url in body.urls if body.ignore_invalid_urls and not _is_seed(url))
        order.urls = [url for url in body.urls if url not in invalid] or body.urls
        reply = _started(request, await service.start(order), order)
        reply["invalidURLs"] = list(invalid)
        return reply


def _add_job_routes(router: APIRouter, dialect: Dialect, path: str) -> None:
    @router.get(path)
    async def get_status(
        id: str,
        service: Caller,
        request: Request,
        cursor: str | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        skip: Annotated[int, Query(ge=0, le=10**9)] = 0,
    ) -> shapes.Job:
        """`next` is left out when the job has ended and all its pages have been given."""
        crawl = await service.crawl(id)
        if skip and not cursor:
            cursor = await crawl.cursor_after(skip)
            if not cursor:  # that many pages are not written yet
                return _job(crawl, dialect, [], None if crawl.settled else str(request.url))
        rows, after = await crawl.follow("pages", cursor, limit)
        data = await documents(service.server, crawl, [record for _, record in rows])
        return _job(crawl, dialect, data, _next(request, after))

    @router.delete(path)
    async def cancel(id: str, service: Caller, request: Request) -> shapes.Job:
        """The pages so far are kept, and `next` leads to them."""
        return _job(await service.control(id, "cancel"), dialect, [], str(request.url))

    @router.get(f"{path}/errors")
    async def get_errors(
        id: str, service: Caller, request: Request, cursor: str | None = None
    ) -> shapes.JobErrors:
        crawl = await service.crawl(id)
        found, after = await crawl.follow("discarded", cursor, _ERRORS_A_REPLY)
        sent = await sent_urls(service.server, crawl.stored, [row["url"] for _, row in found])
        rows = [
            (row_id, row | {"url": url})
            for (row_id, row), urls in zip(found, sent, strict=True)
            for url in urls
        ]
        reply: shapes.JobErrors = {
            "errors": [
                {
                    "id": row_id,
                    "timestamp": row["discarded_at"],
                    "url": row["url"],
                    "code": row["outcome"],
                    "error": for_api(row["reason"]),
                }
                for row_id, row in rows
                if row["outcome"] not in _NOT_ERRORS
            ],
            "robotsBlocked": [row["url"] for _, row in rows if row["outcome"] == "robots_disallowed"],
        }
        reply.update(_present(next=_next(request, after)))
        return reply


def router_for(dialect: Dialect) -> APIRouter:
    router = data_router(dialect, f"/{dialect}")
    _add_starting_routes(router, dialect)
    add_account_routes(router, dialect)
    for path in ("/crawl/{id}", "/batch/scrape/{id}"):
        _add_job_routes(router, dialect, path)
    return router
