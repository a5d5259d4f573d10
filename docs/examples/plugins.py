"""One example of each kind of plug-in. Each works with Engine(...) and with --plugin plugins:NAME."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

import httpx

import crawler


class NoTagPages:
    """LinkFilter: keeps /tag/ links out of the crawl."""

    def accept_link(self, url: str) -> bool:
        return "/tag/" not in url


class CountScripts:
    """Enricher: adds a field to each page's record."""

    def enrich(self, record: Mapping[str, Any], html: str) -> dict[str, Any]:
        return {"scripts": html.count("<script")}


class FirstTenLinks(crawler.FrontierWrapper):
    """Frontier: of the new links on a page, offers only the first ten."""

    def commit(self, lease: crawler.Lease, reports: Sequence[crawler.reports.Report]) -> None:
        for report in reports:
            if isinstance(report, crawler.reports.LinksFound):
                report.links = report.links[:10]
        self.inner.commit(lease, reports)


class MatchResponseTime:
    """RateLimiter: one request at a time, each after twice the time that the last one took."""

    def pace(self, domain: str, current: crawler.Pace, answer: crawler.Answer) -> crawler.Pace:
        return crawler.Pace(delay_seconds=2 * answer.seconds, concurrency=1)


class DocsFirst:
    """Strategy: everything under /docs/ before the rest."""

    def rank(self, url: str, text: str, depth: int) -> int:
        return 0 if "/docs/" in url else 1


class NoStubs:
    """ContentFilter: discards pages with hardly any text."""

    def reject(self, url: str, title: str, text: str) -> str | None:
        return "fewer than 10 words" if len(text.split()) < 10 else None


class SqliteStore:
    """Store: pages in CRAWL.sqlite. The checkpoint is the last row, so opening can roll back."""

    def open(self, crawl: crawler.CrawlIdentity, checkpoint: bytes | None) -> bytes:
        self.db = sqlite3.connect(f"{crawl.name}.sqlite")
        with self.db:
            self.db.execute("CREATE TABLE IF NOT EXISTS pages (row INTEGER PRIMARY KEY, crawl, url, title)")
            self.db.execute("DELETE FROM pages WHERE crawl = ? AND row > ?", (crawl.id, int(checkpoint or 0)))
        self.crawl_id = crawl.id
        return self.write([])

    def write(self, records: Sequence[crawler.Record]) -> bytes:
        rows = [(self.crawl_id, each.url, each.data["title"]) for each in records if each.kind == "page"]
        with self.db:
            self.db.executemany("INSERT INTO pages (crawl, url, title) VALUES (?, ?, ?)", rows)
        return b"%d" % self.db.execute("SELECT coalesce(max(row), 0) FROM pages").fetchone()

    def acknowledge(self) -> None:
        pass

    def close(self, *, ended: bool) -> None:
        self.db.close()


class PrintRecords:
    """EventEmitter: prints each record once it is durable."""

    async def emit(self, crawl: str, records: Sequence[crawler.Record]) -> None:
        for record in records:
            print(record.kind, record.url, flush=True)


class SavedPages(httpx.AsyncBaseTransport):
    """Cache: answers for /about from memory, with no request and no delay."""

    def wrap(self, transport: httpx.AsyncBaseTransport) -> httpx.AsyncBaseTransport:
        self.inner = transport
        return self

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.path == "/about":
            return httpx.Response(200, html="<title>About (saved)</title>")
        return await self.inner.handle_async_request(request)

    async def aclose(self) -> None:
        await self.inner.aclose()
