"""What Redis keeps of a session. Every lease brings a copy."""

from dataclasses import asdict, dataclass, field
from typing import Self

import orjson

WHOLE_CRAWL = "*"
"""The name of the one session of a crawl that logs in. Any other session is named after its domain."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Session:
    """lua/reports/cookies_set.lua and session_doubted.lua read and write these fields too."""

    round: int = 0
    """How many checks have ended. What a request of an earlier round found is out of date."""
    is_open: bool = False
    """The crawl has logged in."""
    doubt: dict[str, str] = field(default_factory=dict)
    """While a check is under way: its `id`, and the `url` of the page that was refused, if one was."""
    confirmed: str = ""
    """The ids, with spaces between, of the latest doubts whose pages are refused in a good session too."""
    seed: str = ""
    """The first seed that answered."""
    cookies: dict[str, str] = field(default_factory=dict)
    """Each is sealed, under a digest of its name, domain and path."""

    @classmethod
    def read(cls, row: bytes | None) -> Self:
        values = orjson.loads(row) if row else {}
        return cls(**{name: value for name, value in values.items() if value})

    def row(self) -> bytes:
        return orjson.dumps(asdict(self))
