"""What the readers of the binary Office formats report."""

import struct
from typing import NamedTuple

from crawler.content.documents.office_repair.run_styles import RunStyle

DAMAGE = (OSError, ValueError, IndexError, struct.error)
"""What reading damaged formatting raises. That is no reason to lose the text."""
TAG_BY_SCRIPT = {1: "sup", 2: "sub"}
"""How both Word and Excel number the two."""
NOTHING = "\x1f"
"""A character that anydoc leaves out. In Word it is a place where a word may be hyphenated."""


class StyledRun(NamedTuple):
    """Characters that are not plain, by their bytes in the file's main stream."""

    start: int
    end: int
    width: int
    """The bytes of one character: 1 or 2."""
    style: RunStyle
    symbol: str = ""
    """The character that each of them stands for, where Word keeps that apart."""


def uint16(data: bytes, at: int) -> int:
    return int(struct.unpack_from("<H", data, at)[0])


def text_until_null(data: bytes) -> str:
    return data.decode("utf-16le", "replace").partition("\0")[0]


def uint32(data: bytes, at: int) -> int:
    return int(struct.unpack_from("<I", data, at)[0])
