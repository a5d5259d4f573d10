"""The /crawl routes."""

import asyncio
from typing import Annotated, Any, Literal

import orjson
from fastapi import Query, Response
from fastapi.responses import FileResponse, PlainTextResponse

from crawler.api.access import Caller, data_router
from crawler.api.bodies import CrawlBody, ResumeBody
from crawler.api.crawl import CrawlView
from crawler.api.dialects import changes_of, order_of
from crawler.api.errors import ApiError
from crawler.api.native import shapes, views
from crawler.api.native.downloads import DownloadFormat, download
from crawler.api.native.preview import preview
from crawler.api.policy import Order
from crawler.api.search import SearchReply, search_crawl
from crawler.errors import UsageError
from crawler.formats.render import markdown_of_record
from crawler.frontier.cluster import processes
from crawler.output.read.reader import read_at
from crawler.runs.why import explain
from crawler.urls.seeds import parse_seed

router = data_router("Crawls")
Limit = Annotated[int, Query(ge=1, le=1000)]


@router.post("/crawl")
async def start_crawl(body: CrawlBody, service: Caller) -> shapes.Started:
    """Answers at once, while the crawl runs on the workers."""
    order = order_of(body, "native")
    crawl_id = await service.start(order)
    reply: shapes.Started = {"id": crawl_id, "links": views.links(crawl_id)}
    if order.warning:
        reply["warning"] = order.warning
    return reply


@router.get("/crawls")
async def list_crawls(service: Caller, cursor: str | None = None, limit: Limit = 50) -> shapes.CrawlList:
    """The caller's crawls, newest first."""
    start = views.offset(cursor)
    crawls, more = await service.crawls(start, limit)
    return {"crawls": list(map(views.status, crawls)), "cursor": str(start + limit) if more else None}


@router.get("/crawl/{id}")
async def get_status(id: str, service: Caller) -> shapes.Details:
    """A crawl is `completed` only once all its results can be read."""
    return views.details(await service.crawl(id, detailed=True))


@router.delete("/crawl/{id}")
async def cancel(id: str, service: Caller, remove: bool = False) -> shapes.Status | shapes.Removed:
    """Pages in flight may finish, and queued ones are not fetched. Results are kept, unless `remove`."""
    if remove:
        await service.remove(id)
        return {"id": id, "status": "removed"}
    return views.status(await service.control(id, "cancel"))


@router.post("/crawl/{id}/pause")
async def pause(id: str, service: Caller) -> shapes.Status:
    return views.status(await service.control(id, "pause"))


@router.post("/crawl/{id}/resume")
async def resume(id: str, service: Caller, body: ResumeBody | None = None) -> shapes.Status:
    """Lets a crawl go on that is paused, cancelled, failed, incomplete, or at a limit that is now raised."""
    body = body or ResumeBody()
    changes = changes_of(body)
    return _status_after(changes, await service.resume(id, changes, retry_failed=body.retry_failed))


@router.post("/crawl/{id}/refresh")
async def refresh(id: str, service: Caller, body: ResumeBody | None = None) -> shapes.Status:
    """Crawls an ended crawl again under its own id, and downloads only what has changed."""
    changes = changes_of(body or ResumeBody())
    return _status_after(changes, await service.refresh(id, changes))


def _status_after(changes: Order, crawl: CrawlView) -> shapes.Status:
    reply = views.status(crawl)
    reply["warning"] = changes.warning or reply["warning"]
    return reply


@router.get("/crawl/{id}/changes")
async def list_changes(
    id: str, service: Caller, cursor: str | None = None, limit: Limit = 100
) -> shapes.ChangeList:
    """The pages that the last refresh added, changed or removed. They come once it has ended."""
    rows, after = await (await service.crawl(id)).follow("changes", cursor, limit)
    return {"changes": [{"url": row["url"], "change": row["change"]} for _, row in rows], "cursor": after}


@router.get("/crawl/{id}/why")
async def why(id: str, url: Annotated[str, Query(max_length=8192)], service: Caller) -> shapes.Why:
    """What became of a URL, and the first 100 pages that link to it."""
    crawl = await service.crawl(id)
    return views.why(await explain(crawl.written_folder(), parse_seed(url), service.server))


@router.get(
    "/crawl/{id}/download",
    response_class=Response,
    responses={200: {"content": {"application/jsonl": {}, "application/zip": {}, "text/csv": {}}}},
)
async def get_download(id: str, service: Caller, format: DownloadFormat = "jsonl") -> Response:
    """The pages as JSON lines or as a zip of Markdown files, or the discards as CSV."""
    return await asyncio.to_thread(download, await service.crawl(id), format)


@router.get("/crawl/{id}/pages")
async def list_pages(
    id: str,
    service: Caller,
    status: shapes.UrlStatus | Literal[""] = "",
    cursor: str | None = None,
    limit: Limit = 100,
) -> shapes.UrlStates:
    """Each URL's state."""
    return await views.url_states(service.server, await service.crawl(id), status or None, cursor, limit)


@router.get("/crawl/{id}/results")
async def list_results(
    id: str, service: Caller, cursor: str | None = None, limit: Limit = 100, content: bool = False
) -> shapes.ResultList:
    """Completed pages, each once. The cursor is null when the crawl has ended and all have been given."""
    crawl = await service.crawl(id)
    rows, after = await crawl.follow("pages", cursor, limit)
    results = [views.result(crawl, *row) for row in rows]
    if content:
        for result, (_, record) in zip(results, rows, strict=True):
            result["content"] = views.content(record)
    return {"results": results, "cursor": after}


@router.get("/crawl/{id}/search")
async def search(
    id: str,
    q: Annotated[str, Query(min_length=1, max_length=1000)],
    service: Caller,
    limit: Annotated[int, Query(ge=1, le=100)] = 10,
) -> SearchReply:
    """The passages that best answer the question `q`, each with its URL and headings."""
    return await search_crawl(await service.crawl(id), q, limit)


def _record(crawl: CrawlView, page: str) -> dict[str, Any]:
    try:
        if crawl.folder:
            return read_at(crawl.folder, "pages", page)
    except UsageError:
        pass
    raise ApiError(404, "not_found", "this crawl has no such page")


def _content(crawl: CrawlView, page: str, wanted: str | None) -> Response:
    record = _record(crawl, page)
    if "file" in record and crawl.folder and not wanted:
        path = crawl.folder / record["file"]
        if not path.is_file():
            raise ApiError(404, "not_found", "this page's file was moved out of the crawl's folder")
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)
    text = record.get("html") if wanted in (None, "html") else None
    if text is None and wanted in (None, "markdown"):
        text = markdown_of_record(record, crawl.stored.options)
    if text is not None:
        return PlainTextResponse(text)
    if wanted in (None, "json"):
        return Response(orjson.dumps(record), media_type="application/json")
    raise ApiError(404, "not_found", f"no {wanted} was stored for this page")


@router.get(
    "/crawl/{id}/content/{page}",
    responses={200: {"content": {"text/plain": {}, "application/octet-stream": {}}}},
)
async def get_content(
    id: str, page: str, service: Caller, format: Literal["html", "markdown", "json"] | None = None
) -> Response:
    """A page's content as plain text, its file as a download, or with `json` its whole record."""
    return await asyncio.to_thread(_content, await service.crawl(id), page, format)


@router.get("/crawl/{id}/content/{page}/preview", include_in_schema=False)
async def get_preview(
    id: str, page: str, service: Caller, start: Annotated[int, Query(ge=0)] = 0
) -> Response:
    crawl = await service.crawl(id)

    def make() -> bytes:
        record = _record(crawl, page)
        markdown = markdown_of_record(record, crawl.stored.options)
        return orjson.dumps(preview(markdown or "", start) | {"file": record.get("file")})

    return Response(await asyncio.to_thread(make), media_type="application/json")


@router.get("/webhook-secret")
async def get_webhook_secret(service: Caller) -> dict[str, str]:
    """What the caller's webhooks are signed with."""
    return {"secret": await service.webhook_secret()}


@router.get("/overview")
async def get_overview(service: Caller) -> shapes.Overview:
    """The workers, the politeness floor, and the credits that the caller's key has left."""
    alive, account = await processes(service.server), service.account
    return {
        "workers": [
            {
                "id": each.id,
                "inFlight": each.in_flight,
                "concurrency": each.concurrency,
                "committed": each.committed,
                "browser": "render" in each.queues,
            }
            for each in alive
            if each.role == "worker"
        ],
        "sinks": sum(each.role == "sink" for each in alive),
        "key": account.id if account else None,
        "credits": account.credits if account else None,
        "minDelaySeconds": service.policy.options.min_delay_seconds,
        "maxConcurrentPerDomain": service.policy.options.max_concurrent_per_domain,
    }
