"""The previous folder of a recrawl: what it holds, and its unchanged pages for the new folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from crawler import limits
from crawler.errors import CrawlerError, Refusal, UsageError, printable
from crawler.model.options import Options, QueryMode
from crawler.model.records import Record, line
from crawler.output.bodies import body_path
from crawler.output.database import database
from crawler.output.layout import UNCHANGED, WARC
from crawler.output.lines import Line
from crawler.output.read.discards import standing_discards
from crawler.output.read.finder import LineFinder
from crawler.output.read.reader import Locator
from crawler.output.read.view import NoOutput, View
from crawler.output.warc import redirect_target, responses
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
        self.state = view.state
        """None if its checkpoint.json is not there."""
        self.options = Options.from_stored(view.state.options) if view.state else None
        self._warc = warc and self.has_warc
        self._page_index: Connection | None = None
        self._archive_index: Connection | None = None
        self._finders = {stream: LineFinder(view, stream) for stream in ("pages", "link_graph")}
        self._resources = ExitStack()
        needed = ["pages", "link_graph", "discarded"]
        if self._warc:
            needed.append(WARC)
        if gone := view.shipped(*needed):
            raise CrawlerError(
                f"`since`: part {gone[0]} of {directory} was moved away, so its pages would count as new: "
                "put the parts back, or name a folder that holds them all"
            )

    def is_shaped_like(self, options: Options) -> bool:
        """Whether its records can stand in for those of a crawl with these options."""
        return self.options is not None and options.shapes_content_like(self.options)

    def pages(self) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
        """Each page as (locator, page, outlinks). `fill_in` finds the page again by that locator.

        The page may lack its formats.
        """
        for locator, page_line, links in self._lines():
            page = page_line.parse_without_html()
            if page["url"] != links["url"]:
                raise self._out_of_step(page["url"])
            yield locator, page, links.get("outlinks", [])

    def link_graph(self) -> Iterator[dict[str, Any]]:
        """Each page's URLs and outlinks, in the order of `pages`."""
        return (each.parse() for each in self._view.lines("link_graph"))

    def discards(self) -> Iterator[dict[str, Any]]:
        """The discards that no later record supersedes."""
        return standing_discards(self._view)

    def urls(self) -> Iterator[str]:
        """The pages' URLs, each once even if someone has put it in the files twice."""
        for (url,) in self._pages().execute("SELECT url FROM pages ORDER BY rowid"):
            yield url

    def locator_of(self, url: str) -> str | None:
        """None if no page has exactly this `url`."""
        row = self._pages().execute("SELECT locator FROM pages WHERE url = ?", [url]).fetchone()
        return row[0] if row else None

    def page_at(self, url: str, locator: str) -> dict[str, Any]:
        return self._line_at(url, "pages", locator.partition(".")[0]).parse()

    def fill_in(self, record: Record) -> Record:
        """The whole record of an unchanged page, for which a worker has sent only the locator."""
        return self._copy(record.url, record.parts[UNCHANGED].decode(), record.parts.get(WARC, b""))

    def stale_copy(self, url: str, locator: str) -> Record:
        """The record of a page that could not be checked."""
        copy = self._copy(url, locator, self._archived_redirects(url) if self._warc else b"")
        copy.parts["pages"] = line(copy.data | {"stale": True})
        return copy

    def close(self) -> None:
        """Free the indexes. They are built again if needed."""
        self._page_index = self._archive_index = None
        self._resources.close()
        for finder in self._finders.values():
            finder.close()

    def _lines(self) -> Iterator[tuple[str, Line, dict[str, Any]]]:
        """Each page's locator, its line, and its entry in the link graph."""
        for page_line, links_line in zip_longest(self._view.lines("pages"), self._view.lines("link_graph")):
            if not (page_line and links_line):
                raise self._out_of_step((page_line or links_line).parse()["url"])
            yield f"{Locator.of(page_line)}.{Locator.of(links_line)}", page_line, links_line.parse()

    def _out_of_step(self, url: str) -> CrawlerError:
        return CrawlerError(
            f"`since`: pages and link_graph in {self.directory} differ at {printable(url)}: "
            "restore them as the crawl wrote them"
        )

    def _pages(self) -> Connection:
        if self._page_index is None:
            with ExitStack() as stack:
                index = stack.enter_context(database())
                index.execute("CREATE TABLE pages (url TEXT UNIQUE, locator)")
                rows = ((links["url"], locator) for locator, _, links in self._lines())
                index.executemany("INSERT OR IGNORE INTO pages VALUES (?, ?)", rows)
                self._resources.push(stack.pop_all())
            self._page_index = index
        return self._page_index

    def _line_at(self, url: str, stream: str, locator: str) -> Line:
        try:
            return self._finders[stream].line_at(locator)
        except (UsageError, FileNotFoundError):
            raise self._changed(url) from None

    def _copy(self, url: str, locator: str, archived_redirects: bytes) -> Record:
        """A page's record, without any mark that it is stale."""
        page_at, _, links_at = locator.partition(".")
        page_line = self._line_at(url, "pages", page_at)
        links_line = self._line_at(url, "link_graph", links_at)
        page = page_line.parse_without_html()
        if not _is_page_of(url, page):
            raise self._changed(url)
        parts = {"pages": _with_newline(page_line.data), "link_graph": _with_newline(links_line.data)}
        if "stale" in page:
            parts["pages"] = line({name: each for name, each in page_line.parse().items() if name != "stale"})
        if name := page.get("file"):
            try:
                parts["file"] = body_path(self.directory, name).read_bytes()
            except FileNotFoundError:
                raise self._changed(url) from None
        if self._warc and (archived := self._archived(page["final_url"])):
            parts[WARC] = archived_redirects + archived
        return Record("page", page["url"], parts)

    def _archived_redirects(self, url: str) -> bytes:
        """The WARC records of the redirects that lead on from `url`."""
        members: list[bytes] = []
        while (member := self._archived(url)) and (target := redirect_target(member, url)):
            if member in members or len(members) >= limits.REDIRECTS:
                break
            members.append(member)
            url = request_url(target, "keep")
        return b"".join(members)

    def _changed(self, url: str) -> Refusal:
        return Refusal(
            f"`since`: {self.directory} no longer holds {printable(url)} as it did when this crawl "
            "began: restore that folder, or start a new crawl"
        )

    def _archived(self, url: str) -> bytes | None:
        """The WARC record of the response from `url`."""
        index = self._archive_index = self._archive_index or self._index_archive()
        row = index.execute("SELECT part, start, size FROM members WHERE url = ?", [url]).fetchone()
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


def _with_newline(data: bytes) -> bytes:
    return data if data.endswith(b"}\n") else data.rstrip(b"\r\n") + b"\n"


def _is_page_of(url: str, page: dict[str, Any]) -> bool:
    """Whether a crawl, under any query mode, could have queued `page` as `url`."""
    known = page["url"], page.get("final_url") or page["url"]
    return url in known or any(
        key(request_url(each, mode), mode) == key(url, mode) for each in known for mode in get_args(QueryMode)
    )
