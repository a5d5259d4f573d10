"""The routes with which the dashboard looks through a crawl. They are not part of the documented API."""

import asyncio
import sqlite3
import time
from typing import Annotated, Literal

from fastapi import Query

from crawler.api.access import Caller, data_router
from crawler.api.crawl import CrawlView
from crawler.api.native import shapes, views
from crawler.api.native.catalogue.finding import Wanted, find, row_of
from crawler.api.native.catalogue.keeping import ask_catalogue
from crawler.api.native.catalogue.rate import rate
from crawler.api.native.catalogue.sections import sections
from crawler.api.native.catalogue.table import Catalogue, unix_second
from crawler.api.native.unfetched import skipped_links, waiting_urls
from crawler.api.search import SearchReply, search_crawl
from crawler.index.excerpts import excerpt
from crawler.runs.why import explain
from crawler.urls.seeds import parse_seed
from crawler.wording import for_api

router = data_router("Dashboard")
Text = Annotated[str, Query(max_length=8192)]
Start = Annotated[int, Query(ge=0, le=10**12)]
Limit = Annotated[int, Query(ge=1, le=200)]


def _entry(crawl: CrawlView, row: sqlite3.Row) -> shapes.Entry:
    return {
        "url": row["url"],
        "kind": row["kind"],
        "endedAt": row["second"],
        "statusCode": row["status_code"],
        "title": row["title"],
        "contentUrl": row["locator"] and views.content_url(crawl, row["locator"]),
        "stale": bool(row["stale"]),
        "outcome": row["outcome"],
        "reason": row["reason"] and for_api(row["reason"]),
        "duplicateOf": row["duplicate_of"],
    }


@router.get("/crawl/{id}/entries")
async def find_entries(
    id: str,
    service: Caller,
    kind: Literal["", "stored", "failed", "left_out"] = "",
    change: Literal["", "added", "changed", "removed"] = "",
    outcome: Text = "",
    section: Text = "",
    q: Text = "",
    start: Start = 0,
    limit: Limit = 50,
) -> shapes.Entries:
    """The URLs that have ended. `q` holds words of an address or title."""
    crawl = await service.crawl(id)
    wanted = Wanted(kind=kind, outcome=outcome, change=change, section=section, words=q)

    def entries(catalogue: Catalogue) -> shapes.Entries:
        rows, total = find(catalogue, wanted, start, limit)
        found = [_entry(crawl, row) for row in rows]
        return {"entries": found, "total": total, "partial": catalogue.is_partial}

    return await ask_catalogue(crawl, entries)


@router.get("/crawl/{id}/entry")
async def get_entry(id: str, url: Text, service: Caller) -> shapes.Entries:
    """The entry of one URL, if it has ended."""
    crawl, url = await service.crawl(id), parse_seed(url)

    def entry(catalogue: Catalogue) -> shapes.Entries:
        row = row_of(catalogue, url)
        found = [_entry(crawl, row)] if row else []
        return {"entries": found, "total": len(found), "partial": catalogue.is_partial}

    return await ask_catalogue(crawl, entry)


@router.get("/crawl/{id}/explanation")
async def get_explanation(id: str, url: Text, service: Caller) -> shapes.TitledWhy:
    """As /why, with the titles of the pages that link to the URL."""
    crawl = await service.crawl(id)
    why = views.why(await explain(crawl.written_folder(), parse_seed(url), service.server))

    def titles(catalogue: Catalogue) -> dict[str, str | None]:
        return {linker: row["title"] for linker in why["linkedFrom"] if (row := row_of(catalogue, linker))}

    return {**why, "titles": await ask_catalogue(crawl, titles)}


@router.get("/crawl/{id}/summary")
async def get_summary(id: str, service: Caller, section: Text = "") -> shapes.Summary:
    """The sections in `section`, and the rate of the whole crawl."""
    crawl = await service.crawl(id)
    began = unix_second(crawl.state.created_at)
    now = int(time.time()) if crawl.status == "running" else None

    def summary(catalogue: Catalogue) -> shapes.Summary:
        return {
            "site": sections(catalogue, section),
            "rate": rate(catalogue, began, now),
            "partial": catalogue.is_partial,
        }

    return await ask_catalogue(crawl, summary)


@router.get("/crawl/{id}/waiting")
async def list_waiting(id: str, service: Caller, start: Start = 0, limit: Limit = 50) -> shapes.Urls:
    crawl = await service.crawl(id)
    urls = await waiting_urls(service.server, crawl.id, start, limit)
    return {"urls": urls, "total": crawl.state.queued + crawl.state.in_flight}


@router.get("/crawl/{id}/skipped")
async def list_skipped(id: str, rule: Text, service: Caller) -> shapes.Urls:
    """Up to 200 of the links that a rule kept out."""
    crawl = await service.crawl(id)
    return {
        "urls": await skipped_links(service.server, crawl, rule),
        "total": crawl.state.skipped.get(rule, 0),
    }


@router.get("/crawl/{id}/excerpts")
async def search_excerpts(id: str, q: Text, service: Caller, limit: Limit = 20) -> SearchReply:
    """As /search, with an excerpt in place of each passage's text."""
    reply = await search_crawl(await service.crawl(id), q, limit)
    for passage in reply["results"]:
        passage["text"] = await asyncio.to_thread(excerpt, passage["text"], q)
    return reply
