"""The closing records of a recrawl: each earlier page that was not stored is removed, or kept as stale.

They are written once the crawl has ended, and taken back if it goes on. So every earlier page is either
in the new folder or announced as removed, and never both.
"""

from collections import Counter
from collections.abc import AsyncIterator
from functools import partial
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
    locator: str
    fate: Fate


class Closing:
    def __init__(self, previous: PreviousFolder, fates: Fates, options: Options, thread: StoreThread) -> None:
        self._previous, self._fates, self._options, self._thread = previous, fates, options, thread

    async def records(self) -> AsyncIterator[Record]:
        """A removal or a stale copy for each earlier page that is absent."""
        doubted = await self._notices()
        # A site that has lost its files, or wants a password, may say 404 to everything.
        if not await self._fates.has_any_page():
            doubted.add(Fate("not_found"))
        async for chunk in self._absent_pages():
            for page in chunk:
                make = self._removal if await self._is_gone(page.fate, doubted) else self._stale
                yield await self._thread.call(partial(make, page))

    async def _is_gone(self, fate: Fate, doubted: set[Fate]) -> bool:
        if fate in doubted or fate.kind == "unchecked":
            return False
        if fate.kind == "moved":  # it stays until its new address has been checked
            targets = await self._fates.of([fate.detail, arrival_hash(fate.detail)])
            return any(target and target.kind != "unchecked" for target in targets)
        return True

    async def _notices(self) -> set[Fate]:
        """Finds a page that most of the corpus has turned into, as a notice of maintenance makes it do."""
        copies = Counter[Fate]()
        async for chunk in self._absent_pages():
            copies.update(page.fate for page in chunk if page.fate.kind in ("duplicate", "moved"))
        earlier_pages = await self._thread.call(self._previous.count)
        return {
            fate
            for fate, count in copies.items()
            if count >= _FEWEST_FOR_A_NOTICE and 2 * count > earlier_pages
        }

    async def _absent_pages(self) -> AsyncIterator[list[_Absent]]:
        start = 0
        while listed := await self._thread.call(partial(self._previous.listing, start, _CHUNK)):
            start += _CHUNK
            hashes = [url_hash(url, self._options) for url, _ in listed]
            fates, rules = await self._fates.of(hashes), await self._fates.skip_rules(hashes)
            yield [
                _Absent(url, locator, fate or Fate("gone" if rule in _FILTERING_RULES else "unchecked"))
                for (url, locator), fate, rule in zip(listed, fates, rules, strict=True)
                if fate != Fate("stored", spelling(url))
            ]

    def _removal(self, page: _Absent) -> Record:
        final_url = self._previous.page_at(page.url, page.locator)["final_url"]
        return Record("removal", page.url, {"changes": change_line(page.url, final_url, "removed")})

    def _stale(self, page: _Absent) -> Record:
        return self._previous.stale_copy(page.url, page.locator)
