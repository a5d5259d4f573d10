"""The rows that Redis holds as one string of fields with spaces between, for Python and for Lua.

A script gets `parse`, `format` and `blank` for each from `require('rows.NAME')`. Times are in ms.
The order of the fields is part of the format version. A new field goes in a row's `added`, which
leaves the rows that are already stored readable.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """How one field is stored. The first four are Lua, in which {} stands for the field."""

    pattern: str
    read: str
    write: str
    blank: str
    convert: Callable[[str], Any]
    specifier: str = "%s"


INTEGER = Kind("%-?%d+", "{} + 0", "{}", "0", int, "%d")
FLAG = Kind("[01]", "{} == '1'", "({} and '1' or '0')", "false", lambda text: text == "1")
WORD = Kind("%S*", "{}", "{}", "''", str)
OPTIONAL_WORD = Kind(
    "%S+", "{0} ~= '-' and {0}", "({} or '-')", "false", lambda text: None if text == "-" else text
)
TEXT = Kind(".*", "{}", "{}", "''", str)
"""Anything, so it must come last."""
WORDS = Kind(".*", "words({})", "table.concat({}, ' ')", "{}", str.split)
"""A list, which must come last."""

_ADDED = re.compile(r"@(\w+)=(\S*) ")


@dataclass(frozen=True)
class Row:
    fields: dict[str, Kind]
    added: dict[str, Kind] = field(default_factory=dict)
    """Fields without spaces that are stored in front, as `@name=value `, and only when they are not blank."""

    def parse(self, row: bytes) -> SimpleNamespace:
        """An added field that the row lacks is None."""
        text, values = row.decode(), dict[str, Any].fromkeys(self.added)
        while match := _ADDED.match(text):
            if match[1] in self.added:
                values[match[1]] = self.added[match[1]].convert(match[2])
            text = text[match.end() :]
        parts = text.split(" ", len(self.fields) - 1)
        for (name, kind), part in zip(self.fields.items(), [*parts, ""], strict=False):
            values[name] = kind.convert(part)
        return SimpleNamespace(**values)


LEASE = Row(
    {
        "crawl_name": WORD,
        "domain_name": WORD,
        "rank": INTEGER,
        "has_slot": FLAG,
        "delay": INTEGER,  # the gap that must follow its request
        "claimed_at": INTEGER,
        "entry": TEXT,
    },
    added={
        "address": WORD,  # the IP address whose limit its request counts against
        "is_held": FLAG,  # its page waits for its turn: see turn.lua
        "own_pace": WORD,  # the name of its key's own pace, if it has a slot there too: see paces.lua
        "own_delay": INTEGER,  # the gap that must follow its request at that pace
    },
)
PACE = Row(
    {
        "slots": INTEGER,
        "strictest_concurrency": INTEGER,  # among the crawls that hold a slot
        "unpaced": FLAG,  # a crawl with no delay holds a slot, and may send at any moment
        "sent_at": INTEGER,
        "free_at": INTEGER,
        "limiter_delay": INTEGER,  # what the rate limiter asked for, or 0
        "limiter_concurrency": INTEGER,
        "holder": OPTIONAL_WORD,  # the lease that has the token
        "line": WORDS,  # the crawls that wait for a turn
    },
    added={
        "paused_until": INTEGER,  # the part of free_at that the site asked for, which binds a browser too
        "renders": WORD,  # see lua/lib/loans.lua
        "loans": WORD,
    },
)
DOMAIN = Row(
    {
        "number": INTEGER,
        "pages": INTEGER,
        "in_flight": INTEGER,
        "failures": INTEGER,  # in a row
        "crawl_delay": INTEGER,
        "level_rows": TEXT,  # a LEVEL for each rank in use
    },
    added={
        "address_turn": INTEGER,  # when its turn at a busy IP address comes
        "stalled_at": INTEGER,  # since when its next depth has waited for the last one
        "has_prefetches": FLAG,  # see lua/lib/prefetch.lua
        "queued_when_offered": INTEGER,  # how many pages were waiting when it last offered them for that
        "has_misses": FLAG,  # so its URLs' shapes are worth looking up
        "paginated": INTEGER,  # links that were queued without adding depth
        "shapes": INTEGER,  # how many SHAPE rows it has
        "worker": WORD,  # the one that last made a request for it: see lua/lib/affinity.lua
    },
)
LEVEL = Row(
    {
        "rank": INTEGER,
        "waiting": INTEGER,
        "open": INTEGER,  # leased or delayed
        "arrivals": INTEGER,
    }
)
ENTRY = Row(
    {
        "depth": INTEGER,
        "lapses": INTEGER,
        "target": WORD,  # where its redirects have led
        "notes": TEXT,  # the worker's own, as JSON
    },
    added={
        "same_as": WORD,  # in hex, the key in `owners` of the page that it may turn out to repeat
        "awaits": FLAG,  # that page may be in flight
        "stepped_back": FLAG,  # it has let its canonical URL go first
        "via": WORD,  # the shape of the miss whose link led to it
        "via_copy_of": WORD,  # the page that this miss repeated
    },
)
SHAPE = Row(
    {
        "credit": INTEGER,
        "fruitful": FLAG,  # it has given a page worth having
        "number": INTEGER,  # its score in the `fruitless` set, or 0
        "set_aside": INTEGER,
        "passed": INTEGER,  # URLs set aside since its last miss
        **dict.fromkeys(("noindex", "duplicate", "view", "empty", "not_html", "trap"), INTEGER),  # its misses
    },
    added={
        "gave_page": FLAG,  # one of its own URLs was a page worth having
        "is_mixed": FLAG,  # its pages lie among its misses, so what a good page links to is never set aside
        "via": WORD,  # the shape of the miss whose link led to its latest miss
    },
)
DELAYED = Row({"rank": INTEGER, "domain_name": WORD, "entry": TEXT})
VERDICT = Row({"given_at": INTEGER, "outcome": WORD, "reason": TEXT})
FAILED = Row(
    {"outcome": WORD, "rank": INTEGER, "depth": INTEGER, "domain": WORD},
    added={"origin": WORD, "lost": FLAG},  # its origin if that had answered, and whether it counts as lost
)
COVERAGE = Row(
    {
        "pages": INTEGER,
        "lost": INTEGER,
        "missed": INTEGER,  # its part of the crawl's `missed`
        "down": FLAG,  # it was given up
        "last_page": TEXT,  # what a probe asks for
    }
)
OVERFLOW = Row({"rank": INTEGER, "depth": INTEGER, "domain": WORD, "url": TEXT})
"""It follows the 16 bytes of the URL's hash."""
ROBOTS = Row({"digest": WORD, "crawl_delay": INTEGER}, added={"stale_at": INTEGER})
"""It is followed by a line break and the file."""
PROCESS = Row({"heard_at": INTEGER, "about": TEXT})
