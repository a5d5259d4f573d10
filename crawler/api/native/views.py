"""A crawl's status, results and URLs in Tiptoe's own dialect."""

import re
from typing import Any

from pydantic.alias_generators import to_camel

from crawler.api.crawl import CrawlView
from crawler.api.native import shapes
from crawler.api.native.catalogue.table import FAILURES
from crawler.api.policy import caller_options
from crawler.errors import UsageError
from crawler.frontier import listing
from crawler.frontier.connection import RedisClient
from crawler.frontier.status import WAITS
from crawler.model.formats import FORMATS, FORMATS_BY_API_NAME
from crawler.runs.why import Explanation
from crawler.wording import for_api

# Where URLs are kept, in the order that they are listed, and the status that each place means.
_STREAMS: dict[str, shapes.UrlStatus] = {"pages": "completed", "discarded": "discarded"}
_QUEUES: dict[listing.Place, shapes.UrlStatus] = {
    "leases": "in_flight",
    "frontier": "queued",
    "delayed": "queued",
}
_CHANGES = ("added", "changed", "removed")
_MOST_LINKERS = 100


def links(crawl_id: str) -> shapes.CrawlLinks:
    base = f"/crawl/{crawl_id}"
    return {"status": base, "pages": f"{base}/pages", "results": f"{base}/results"}


def status(crawl: CrawlView) -> shapes.Status:
    state = crawl.state
    writing = crawl.status != state.status
    limited_by = "the sink, which has yet to write the last results" if writing else state.limited_by
    return {
        "id": crawl.id,
        "url": crawl.note.get("url"),
        "status": crawl.status,
        "counters": {
            "discovered": state.discovered,
            "queued": state.queued,
            "inFlight": state.in_flight,
            "pages": state.pages,
            "discarded": state.discarded,
            "skipped": state.skipped,
            "unwritten": state.unwritten,
        },
        "creditsSpent": state.credits_spent,
        "stopReason": None if writing else state.stop_reason,
        "incomplete": crawl.incomplete,
        "failures": {outcome: count for outcome, count in state.discards.items() if outcome in FAILURES},
        "retriable": state.retriable,
        "refreshing": crawl.refreshing,
        "changes": {kind: state.marks.get(kind, 0) for kind in _CHANGES} if crawl.stored.since else None,
        "error": crawl.error,
        "warning": crawl.warning,
        "discards": state.discards,
        "pagesPerSecond": state.pages_per_second,
        "limitedBy": limited_by and for_api(limited_by),
        "domains": [
            {
                "domain": each.domain,
                "queued": each.queued,
                "inFlight": each.in_flight,
                "pages": each.pages,
                "waitsFor": for_api(WAITS[each.waits_for]),
                "waitSeconds": each.wait_seconds,
            }
            for each in state.domains
        ],
        "createdAt": state.created_at,
        "endedAt": None if writing else state.ended_at,
        "links": links(crawl.id),
    }


def details(crawl: CrawlView) -> shapes.Details:
    """The status, and the options as `POST /crawl` would take them."""
    options = caller_options(crawl.stored.options)
    options["formats"] = [name for each in options["formats"] if (name := FORMATS[each].api_name)]
    named = {to_camel(name): value for name, value in options.items()}
    return {**status(crawl), "options": named, "batch": crawl.is_batch}


def why(found: Explanation) -> shapes.Why:
    linkers = list(found.linkers or filter(None, [found.linked_from]))
    return {
        "url": found.url,
        "state": found.state,
        "rule": found.rule,
        "detail": for_api(found.detail),
        "linkedFrom": linkers[:_MOST_LINKERS],
        "linkedFromCount": len(linkers),
    }


def content(record: dict[str, Any]) -> dict[str, Any]:
    """The formats that a record holds."""
    values = {name: record.get(str(each.key)) for name, each in FORMATS_BY_API_NAME.items()}
    return {name: value for name, value in values.items() if value is not None}


def content_url(crawl: CrawlView, page_id: str) -> str | None:
    return None if crawl.stored.options.no_store else f"/crawl/{crawl.id}/content/{page_id}"


def result(crawl: CrawlView, page_id: str, record: dict[str, Any]) -> shapes.Result:
    return {
        "id": page_id,
        "url": record["url"],
        "finalUrl": record["final_url"],
        "statusCode": record["status_code"],
        "title": record["title"],
        "depth": record["depth"],
        "contentType": record["content_type"],
        "fetchedAt": record["fetched_at"],
        "contentUrl": content_url(crawl, page_id),
    }


def _ended(crawl: CrawlView, stream: str, record_id: str, record: dict[str, Any]) -> shapes.UrlState:
    state: shapes.UrlState = {
        "url": record["url"],
        "status": _STREAMS[stream],
        "depth": record["depth"],
        "statusCode": record["status_code"],
    }
    if stream == "pages":
        state["title"], state["contentUrl"] = record["title"], content_url(crawl, record_id)
    else:
        state["outcome"], state["reason"] = record["outcome"], for_api(record["reason"])
    return state


def offset(cursor: str | None) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", cursor or "0"):
        raise _bad_cursor()
    return int(cursor or 0)


def _bad_cursor() -> UsageError:
    return UsageError("that cursor is not from this list: start again without one")


async def _states_in(
    server: RedisClient, crawl: CrawlView, place: str, cursor: str, limit: int
) -> tuple[list[shapes.UrlState], str, bool]:
    for queue, queue_status in _QUEUES.items():
        if queue == place:
            urls, more = await listing.unfinished_urls(server, crawl.id, queue, offset(cursor), limit)
            return [{"url": url, "status": queue_status} for url in urls], str(offset(cursor) + limit), more
    rows, after, more = await crawl.read(place, cursor, limit)
    return [_ended(crawl, place, *row) for row in rows], after, more


async def url_states(
    server: RedisClient, crawl: CrawlView, wanted: shapes.UrlStatus | None, cursor: str | None, limit: int
) -> shapes.UrlStates:
    """A cursor is a place and a position in it. A list of one stream follows a running crawl."""
    places = [place for place, each in (*_STREAMS.items(), *_QUEUES.items()) if wanted in (None, each)]
    first, _, position = (cursor or places[0]).partition(".")
    if first not in places:
        raise _bad_cursor()
    found: list[shapes.UrlState] = []
    for place in places[places.index(first) :]:
        if len(found) == limit:
            return {"pages": found, "cursor": place}
        states, position, more = await _states_in(server, crawl, place, position, limit - len(found))
        found += states
        if more or (wanted and place in _STREAMS and not crawl.settled):
            return {"pages": found, "cursor": f"{place}.{position}"}
        position = ""
    return {"pages": found, "cursor": None}
