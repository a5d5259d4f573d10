"""What an option can declare about itself, in its `Annotated[...]`.

An option with no tag is taken by `crawl` and `enqueue` alone, cannot change once its crawl has started,
and is closed to callers of the API.
"""

import enum
from dataclasses import dataclass
from typing import Any, Literal


class Tag(enum.Enum):
    SCRAPE = "a scrape takes it too"
    MAP = "a map takes it too"
    SERVE = "`serve` and `mcp` take it, for all their crawls"
    ADJUSTABLE = "it may change after the crawl has started"
    SHAPES_CONTENT = "a recrawl reuses earlier records only if it is unchanged"
    SECRET = "it is never shown, logged or written to the output folder"


SCRAPE, MAP, SERVE = Tag.SCRAPE, Tag.MAP, Tag.SERVE
ADJUSTABLE, SHAPES_CONTENT, SECRET = Tag.ADJUSTABLE, Tag.SHAPES_CONTENT, Tag.SECRET


@dataclass(frozen=True, kw_only=True)
class Api:
    """Opens an option to callers of the API, within these bounds."""

    least: float | None = None
    most: float | None = None
    """A number outside `least` and `most` is brought in, with a warning."""
    server_value_is: Literal["least", "most"] | None = None
    """The value that the server was started with is a bound too."""
    most_items: int = 100
    most_characters: int = 1000
    """A longer list, or a longer text or item, is refused."""


@dataclass(frozen=True)
class Added:
    """Marks an option that format version 1 did not have. A crawl stored without it gets `before`."""

    before: Any
    """As JSON would hold it. It may differ from the default, which is for new crawls."""


@dataclass(frozen=True)
class Pairs:
    """Lets a repeatable option be given as a mapping. Each item becomes its name, `joiner`, its value."""

    joiner: str
