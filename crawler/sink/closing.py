"""The closing records of a recrawl: each earlier page that was not stored is removed, or kept as stale.

They are written once the crawl has ended, and taken back if it goes on. So every earlier page is either
in the new folder or announced as removed, and never both.
"""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from crawler.frontier.fates import Fate, Fates
from crawler.model.options import Options
from crawler.model.records import Record
from crawler.output.read.previous import PreviousFolder
from crawler.sink.comparison import arrival_hash, change_line, spelling, url_hash
from crawler.sink.store_thread import StoreThread

_CHUNK = 1000
_FILTERING_RULES = frozenset({"scope", "path", "binary", "link_filter", "action"})
"""The skip rules that say a page is not wanted. The others are limits."""
_FEWEST_FOR_A_NOTICE = 3


class _Absent(NamedTuple):
    """An earlier page that the recrawl has not stored."""

    url: str
    fate: Fate


class Closing:
    def __init__(self, previous: PreviousFolder, fates: Fates, options: Options, thread: StoreThread) -> None:
        self._previous, self._fates, self._options, self._thread = previous, fates, options, thread

    async def records(self) -> AsyncIterator[Record]:
        """A removal or a stale copy for each earlier page that is absent."""
        copies, earlier_pages, absent_pages = Counter[Fate](), 0, 0
        listed = (links["url"] for links in self._previous.link_graph())  # which needs no index
        async for size, chunk in self._absent_pages(listed):
            copies.update(page.fate for page in chunk if page.fate.kind in ("duplicate", "moved"))
            earlier_pages += size
            absent_pages += len(chunk)
        if not absent_pages:
            return
        doubted = _notices(copies, earlier_pages)
        # A site that has lost its files, or wants a password, may say 404 to everything.
        if not await self._fates.has_any_page():
            doubted.add(Fate("not_found"))
        async for _, chunk in self._absent_pages(self._previous.urls()):
            for page in chunk:
                is_gone = await self._is_gone(page.fate, doubted)
                yield await self._thread.call(partial(self._record, page.url, is_gone=is_gone))

    async def _is_gone(self, fate: Fate, doubted: set[Fate]) -> bool:
        if fate in doubted or fate.kind == "unchecked":
            return False
        if fate.kind == "moved":  # it stays until its new address has been checked
            targets = await self._fates.of([fate.detail, arrival_hash(fate.detail)])
            return any(target and target.kind != "unchecked" for target in targets)
        return True

    async def _absent_pages(self, earlier: Iterator[str]) -> AsyncIterator[tuple[int, list[_Absent]]]:
        """For each chunk of the earlier pages, its size and those of it that are absent."""
        while urls := await self._thread.call(lambda: list(islice(earlier, _CHUNK))):
            hashes = [url_hash(url, self._options) for url in urls]
            absent = [
                (url, hashed, fate)
                for url, hashed, fate in zip(urls, hashes, await self._fates.of(hashes), strict=True)
                if fate != ("stored", spelling(url))
            ]
            rules = await self._fates.skip_rules([hashed for _, hashed, _ in absent])
            chunk = [
                _Absent(url, fate or Fate("gone" if rule in _FILTERING_RULES else "unchecked"))
                for (url, _, fate), rule in zip(absent, rules, strict=True)
            ]
            yield len(urls), chunk

    def _record(self, url: str, *, is_gone: bool) -> Record:
        locator = self._previous.locator_of(url)
        assert locator
        if not is_gone:
            return self._previous.stale_copy(url, locator)
        final_url = self._previous.page_at(url, locator)["final_url"]
        return Record("removal", url, {"changes": change_line(url, final_url, "removed")})


def _notices(copies: Counter[Fate], earlier_pages: int) -> set[Fate]:
    """Finds a page that most of the corpus has turned into, as a notice of maintenance makes it do."""
    return {
        fate for fate, count in copies.items() if count >= _FEWEST_FOR_A_NOTICE and 2 * count > earlier_pages
    }
