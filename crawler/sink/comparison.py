"""A recrawl's records, set beside its previous folder. The methods block, and run in the store's thread."""

from collections.abc import Iterator

import orjson
import xxhash

from crawler import limits
from crawler.frontier.fates import Fate, NotedFate
from crawler.model.options import Options
from crawler.model.records import Record, line
from crawler.output.layout import UNCHANGED
from crawler.output.read.previous import PreviousFolder
from crawler.sink.changes import has_changed
from crawler.urls.normalise import key, request_url

_STEP_BYTES = 2 * limits.MIB
_GONE_OUTCOMES = frozenset(
    {"robots_disallowed", "filtered", "noindex", "not_html", "trap", "redirect_out_of_scope"}
)


def url_hash(url: str, options: Options) -> bytes:
    return key(request_url(url, options.query), options.query)


def spelling(url: str) -> bytes:
    """Tells apart the URLs that share a hash."""
    return xxhash.xxh3_64_digest(url.encode())


def change_line(url: str, final_url: str, change: str) -> bytes:
    return line({"url": url, "change": change} | ({"final_url": final_url} if final_url != url else {}))


def arrival_hash(final_hash: bytes) -> bytes:
    """Under this is noted that a redirect gave the page at a URL, which may then have no fate of its own."""
    return b"at " + final_hash


def fates_of(record: Record, options: Options) -> Iterator[NotedFate]:
    """What a record says of its URL, and of the one where its redirects ended."""
    if record.kind == "discard":
        yield NotedFate.of(url_hash(record.url, options), _discard_fate(record, options), record.change or "")
    elif record.kind == "page":
        stored = Fate("stored", spelling(record.url))
        yield NotedFate.of(url_hash(record.url, options), stored, record.change or "")
        final_url = orjson.loads(record.parts["link_graph"])["final_url"]
        if final_url != record.url:
            yield NotedFate.of(arrival_hash(url_hash(final_url, options)), stored)


def _discard_fate(record: Record, options: Options) -> Fate:
    discard = record.data
    outcome, status = discard["outcome"], discard.get("status_code")
    if outcome == "moved":
        return Fate("moved", url_hash(discard["final_url"], options))
    if outcome == "http_error" and status in (404, 410):
        return Fate("not_found" if status == 404 else "gone")
    if discard.get("diverted"):  # whatever it was sent to, such as a login page, says nothing of it
        return Fate("unchecked")
    if outcome == "duplicate":
        return Fate("duplicate", url_hash(discard["duplicate_of"], options))
    return Fate("gone" if outcome in _GONE_OUTCOMES else "unchecked")


class Comparison:
    """Gives each record its line for changes.jsonl, and each unchanged page its content.

    With `removes_at_once` a 404 or 410 is announced with its discard, for a recrawl that gets no closing.
    """

    def __init__(self, previous: PreviousFolder, options: Options, *, removes_at_once: bool) -> None:
        self.previous = previous
        self._options = options
        self._removes_at_once = removes_at_once
        self._same_shape = previous.is_shaped_like(options)

    def complete_some(self, records: Iterator[Record]) -> list[Record]:
        """Take the next records, for as long as they fit in a little memory."""
        done, size = [], 0
        while size < _STEP_BYTES and (record := next(records, None)):
            done.append(self._complete(record))
            size += sum(map(len, done[-1].parts.values()))
        return done

    def _complete(self, record: Record) -> Record:
        record.parts.pop("changes", None)  # the workers of format version 1 wrote it themselves
        if UNCHANGED in record.parts:
            return self.previous.fill_in(record)
        if record.kind == "page":
            return self._compared(record)
        is_dead = self._removes_at_once and record.data.get("status_code") in (404, 410)
        if is_dead and self.previous.locator_of(record.url):
            record.parts["changes"] = change_line(record.url, record.url, "removed")
        return record

    def _compared(self, record: Record) -> Record:
        locator = self.previous.locator_of(record.url)
        if locator is None:
            final_url = orjson.loads(record.parts["link_graph"])["final_url"]
            record.parts["changes"] = change_line(record.url, final_url, "added")
            return record
        before, now = self.previous.page_at(record.url, locator), record.data
        if now.get("needs_browser") and before["rendered_with"] == "browser":
            return self.previous.stale_copy(record.url, locator)  # an empty shell is no news of the page
        if has_changed(before, now, self._options, same_shape=self._same_shape):
            record.parts["changes"] = change_line(record.url, now["final_url"], "changed")
        return record
