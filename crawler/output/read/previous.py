"""The previous folder of a recrawl: what it holds, and its unchanged pages for the new folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from crawler.errors import CrawlerError, Refusal, UsageError, printable
from crawler.model.options import QueryMode
from crawler.model.records import Record
from crawler.output.bodies import body_path
from crawler.output.database import database
from crawler.output.layout import UNCHANGED, WARC
from crawler.output.read.discards import standing_discards
from crawler.output.read.reader import Locator, line_at
from crawler.output.read.view import NoOutput, View
from crawler.output.warc import responses
from crawler.urls.normalise import key, request_url

if TYPE_CHECKING:
    from sqlite3 import Connection


class PreviousFolder:
    """The folder that a recrawl compares with. With `warc`, unchanged pages bring their WARC records."""

    def __init__(self, directory: Path, *, warc: bool = False) -> None:
        self.directory = directory = Path(directory).absolute()
        try:
            view = View(directory)
        except NoOutput:
            view = None
        if view is None or not (view.has("pages") and view.has("link_graph")):
            raise UsageError(f"`since`: {directory} is not an output folder: name that of a previous crawl")
        self._view = view
        self.has_warc = view.has(WARC)
        self.options: dict[str, Any] = view.state.options if view.state else {}
        """The previous crawl's options, if its checkpoint.json is there."""
        self._warc = warc and self.has_warc
        self._index: Connection | None = None
        self._resources = ExitStack()
        needed = ["pages", "link_graph", "discarded"]
        if self._warc:
            needed.append(WARC)
        if gone := view.shipped(*needed):
            raise CrawlerError(
                f"`since`: part {gone[0]} of {directory} was moved away, so its pages would count as new: "
                "put the parts back, or name a folder that holds them all"
            )

    def pages(self) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
        """Each page as (locator, page, outlinks). `fill_in` finds the page again by that locator."""
        for page_line, links_line in zip_longest(self._view.lines("pages"), self._view.lines("link_graph")):
            page, links = (line.parse() if line else {} for line in (page_line, links_line))
            if page.get("url") != links.get("url"):
                raise CrawlerError(
                    f"`since`: pages and link_graph in {self.directory} differ at "
                    f"{printable((page or links)['url'])}: restore them as the crawl wrote them"
                )
            yield f"{Locator.of(page_line)}.{Locator.of(links_line)}", page, links.get("outlinks", [])

    def discards(self) -> Iterator[dict[str, Any]]:
        """The discards that no later record supersedes."""
        return standing_discards(self._view)

    def fill_in(self, record: Record) -> Record:
        """The whole record of an unchanged page, for which a worker has sent only the locator."""
        parts = dict(record.parts)
        page_at, _, links_at = parts.pop(UNCHANGED).decode().partition(".")
        try:
            lines = line_at(self._view, "pages", page_at), line_at(self._view, "link_graph", links_at)
            page, links = (line.parse() for line in lines)
            if page["url"] != links["url"] or not _is_page_of(record.url, page):
                raise self._changed(record)
            parts["pages"], parts["link_graph"] = (line.data.rstrip(b"\r\n") + b"\n" for line in lines)
            if page.get("file"):
                parts["file"] = body_path(self.directory, page["file"]).read_bytes()
            if self._warc and (archived := self._archived(page["final_url"])):
                parts[WARC] = archived
        except (UsageError, FileNotFoundError):
            raise self._changed(record) from None
        return Record(record.kind, record.url, parts)

    def close(self) -> None:
        """Free the index of the archive. It is built again if needed."""
        self._index = None
        self._resources.close()

    def _changed(self, record: Record) -> Refusal:
        return Refusal(
            f"`since`: {self.directory} no longer holds {printable(record.url)} as it did when this crawl "
            "began: restore that folder, or start a new crawl"
        )

    def _archived(self, url: str) -> bytes | None:
        """The WARC record of the response from `url`."""
        self._index = self._index or self._index_archive()
        row = self._index.execute("SELECT part, start, size FROM members WHERE url = ?", [url]).fetchone()
        if row is None or (source := self._view.source(WARC, row[0])) is None:
            return None
        with source.open() as file:
            file.seek(row[1])
            return file.read(row[2])

    def _index_archive(self) -> Connection:
        with ExitStack() as stack:
            index = stack.enter_context(database())
            index.execute("CREATE TABLE members (url TEXT PRIMARY KEY, part, start, size) WITHOUT ROWID")
            for source in self._view.sources(WARC):
                rows = ((url, source.part, start, size) for url, start, size in responses(source))
                index.executemany("INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?)", rows)
            self._resources.push(stack.pop_all())
        return index


def _is_page_of(url: str, page: dict[str, Any]) -> bool:
    """Whether a crawl, under any query mode, could have queued `page` as `url`."""
    known = page["url"], page.get("final_url") or page["url"]
    return url in known or any(
        key(request_url(each, mode), mode) == key(url, mode) for each in known for mode in get_args(QueryMode)
    )
