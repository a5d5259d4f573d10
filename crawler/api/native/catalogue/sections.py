"""A site's sections, with the pages and failures of each."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from crawler.api.native import shapes
from crawler.api.native.catalogue.table import Catalogue

_MOST_SECTIONS = 12
_CROWDED_FOLDER = 50
"""A folder with more pages of its own is divided by how their names start, as in sql-select.html."""
_NAME_START = re.compile(r"[^-_.:]+[-_:]")
_PLACES = "FROM urls WHERE kind != 'left_out' AND place >= :start AND place < :start || char(0x10FFFF)"


@dataclass(slots=True)
class _Tally:
    """Counts by section."""

    urls: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)

    def add(self, section: str, kind: str) -> None:
        self.urls[section] += 1
        self.failures[section] += kind == "failed"


def sections(catalogue: Catalogue, within: str) -> shapes.Sections:
    """The largest sections in the section `within`, or with "" in the whole crawl."""
    database, start = catalogue.database, {"start": within}
    first, last = database.execute(f"SELECT min(place), max(place) {_PLACES}", start).fetchone()
    shared = os.path.commonprefix([first or "", last or ""])  # noqa: RUF071, as these are not files
    root = max(shared[: shared.rfind("/") + 1], within, key=len)
    tally, everything = _tally(database.execute(f"SELECT place, kind {_PLACES}", start), root)
    # One page is no section, unless the crawl is of several sites.
    named = [name for name, count in tally.urls.most_common(_MOST_SECTIONS) if count > 1 or not root]
    found = [_section(name, tally.urls[name], tally.failures[name]) for name in named]
    other_urls = everything.total() - sum(tally.urls[name] for name in named)
    other_failures = everything["failed"] - sum(tally.failures[name] for name in named)
    return {"root": root, "sections": found, "others": _section(root, other_urls, other_failures)}


def _tally(rows: Iterable[tuple[str, str]], root: str) -> tuple[_Tally, Counter[str]]:
    """The counts of each section directly in `root`, and those of all the rows by their kind."""
    folders, names, everything = _Tally(), _Tally(), Counter[str]()
    for place, kind in rows:
        everything[kind] += 1
        if slash := place.find("/", len(root)) + 1:
            folders.add(place[:slash], kind)
        elif name_start := _NAME_START.match(place, len(root)):
            names.add(place[: name_start.end()], kind)
    if everything.total() - folders.urls.total() > _CROWDED_FOLDER:
        # A folder named sql-old/ is in the section sql- too, since a section is the start of a place.
        for folder in list(folders.urls):
            name_start = _NAME_START.match(folder, len(root))
            if name_start and (section := folder[: name_start.end()]) in names.urls:
                names.urls[section] += folders.urls.pop(folder)
                names.failures[section] += folders.failures.pop(folder)
        folders.urls.update(names.urls)
        folders.failures.update(names.failures)
    return folders, everything


def _section(name: str, urls: int, failures: int) -> shapes.Section:
    return {"section": name, "pages": urls - failures, "failures": failures}
