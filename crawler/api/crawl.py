"""One look at a crawl: its state in Redis, and its records in the sink's folder."""

import asyncio
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import orjson

from crawler.api.errors import ApiError
from crawler.api.webhooks.schedule import PROBLEM
from crawler.browser.rendering import STILL_GROWING
from crawler.frontier import listing
from crawler.frontier.admin import StoredCrawl
from crawler.frontier.cluster import Cluster
from crawler.frontier.connection import RedisClient
from crawler.frontier.status import CrawlStatus, crawl_status
from crawler.limits import MIB
from crawler.output.read import reader
from crawler.output.read.view import View
from crawler.output.write.folder import describe
from crawler.output.write.switch import is_switching
from crawler.wording import for_api

NOTE = "api"
"""The remark in which a crawl keeps what its caller asked for: url, shown, batch and warning."""
_REPLY_BYTES = 8 * MIB
Rows = list[tuple[str, dict[str, Any]]]


@dataclass(frozen=True, slots=True)
class CrawlView:
    stored: StoredCrawl
    state: CrawlStatus
    folder: Path | None
    """None until the sink has made it this crawl's own."""
    drained: bool
    """Whether it has ended and the sink has taken every record from Redis."""
    settled: bool
    """Whether it has ended and every record can be read."""
    refreshing: bool
    """Whether the folder still holds the pages from before the refresh that is under way."""

    @classmethod
    async def look(
        cls, server: RedisClient, stored: StoredCrawl, directory: Path, cluster: Cluster | None = None
    ) -> Self:
        """Read a crawl's state. With `cluster`, that also says what the crawl and its domains wait for."""
        state = await crawl_status(server, stored.name, cluster=cluster, domains=20 if cluster else 0)
        drained = state.ended and await listing.is_drained(server, stored.name)
        folder = directory / stored.name
        info = describe(folder)
        records = state.pages + state.discarded
        is_refresh = bool(stored.since and Path(stored.since).name == stored.name)
        if not info or not (info.id == stored.id or is_refresh):
            settled = drained and records == 0
            return cls(stored, state, folder=None, drained=drained, settled=settled, refreshing=False)
        refreshing = info.id != stored.id or is_switching(folder)
        settled = drained and not refreshing and info.records >= records
        return cls(stored, state, folder=folder, drained=drained, settled=settled, refreshing=refreshing)

    def written_folder(self) -> Path:
        if self.folder is None:
            raise ApiError(409, "no_content", "nothing of this crawl is written yet: ask again once it runs")
        return self.folder

    @property
    def id(self) -> str:
        return self.stored.name

    @property
    def status(self) -> str:
        """The status that callers see. It stays `running` until every result can be read."""
        waits = self.state.status in ("completed", "out_of_credits") and not self.settled
        return "running" if waits else self.state.status

    @property
    def incomplete(self) -> bool:
        return self.status == "completed" and self.state.incomplete

    @property
    def note(self) -> dict[str, Any]:
        note: dict[str, Any] = orjson.loads(self.state.remarks.get(NOTE, "{}"))
        return note

    @property
    def is_batch(self) -> bool:
        return bool(self.note.get("batch"))

    @property
    def error(self) -> str | None:
        if self.status == "out_of_credits":
            return "the key ran out of credits: the results so far are kept, and a top-up lets it go on"
        if self.incomplete:
            return for_api(f"the crawl is incomplete: {self.state.incomplete_reason}; resuming it goes on")
        failed = self.status == "failed" or (self.status == "completed" and not self.state.pages)
        return for_api(self.state.why_no_pages) if failed else None

    @property
    def warning(self) -> str | None:
        warnings = [self.note.get("warning"), self.state.remarks.get(PROBLEM)]
        warnings += map(for_api, self.state.idle_filters)
        if empty := self.state.marks.get("nothing_included"):
            warnings.append(for_api(f"`include_tags` matches nothing on {empty} of the pages"))
        if cut := self.state.marks.get("still_growing"):
            warnings.append(for_api(f"{cut} of the pages {STILL_GROWING}"))
        if shells := self.state.marks.get("needs_browser"):
            warnings.append(f"{shells} of the pages need a browser, and no worker has one")
        if self._stayed_at_seed():
            warnings.append(
                "nothing under its URL's path was linked: start higher up, or set crawlEntireDomain"
            )
        if self.drained and not (self.settled or self.refreshing):
            warnings.append("its results are not in this server's folder: give serve the sink's -o")
        return "; ".join(filter(None, warnings)) or None

    def _stayed_at_seed(self) -> bool:
        found_one_url = self.status == "completed" and self.state.discovered == self.state.pages == 1
        return found_one_url and self.stored.options.only_under_seed and "scope" in self.state.skipped

    async def cursor_after(self, count: int) -> str | None:
        """The cursor after that many pages, or None if fewer are written."""
        if not self.folder or self.refreshing:
            return None
        lines = itertools.islice(View(self.folder).lines("pages"), count - 1, None)
        line = await asyncio.to_thread(next, lines, None)
        return str(reader.Locator.of(line)) if line else None

    async def read(self, stream: str, cursor: str | None, limit: int) -> tuple[Rows, str, bool]:
        """Records with their ids, the cursor after them, and whether more are written already."""
        if not (folder := self.folder) or self.refreshing:
            return [], cursor or reader.START, False

        def read() -> tuple[Rows, str, bool]:
            rows, after = reader.read_from(folder, stream, cursor, limit, _REPLY_BYTES)
            return rows, after, bool(rows and reader.read_from(folder, stream, after, 1, 0)[0])

        return await asyncio.to_thread(read)

    async def follow(self, stream: str, cursor: str | None, limit: int) -> tuple[Rows, str | None]:
        """Like `read`. The cursor is None once nothing more is to come."""
        rows, after, more = await self.read(stream, cursor, limit)
        return rows, after if more or not self.settled else None
