"""What the readers of the binary Office formats report."""

import struct
from typing import NamedTuple

DAMAGE = (OSError, ValueError, IndexError, struct.error)
"""What reading damaged formatting raises. That is no reason to lose the text."""
TAG_BY_SCRIPT = {1: "sup", 2: "sub"}
"""How both Word and Excel number the two."""


class RaisedRun(NamedTuple):
    """Characters that are off the line, by their bytes in the file's main stream."""

    start: int
    end: int
    width: int
    """The bytes of one character: 1 or 2."""
    tag: str
    """Either sup or sub."""


def uint16(data: bytes, at: int) -> int:
    return int(struct.unpack_from("<H", data, at)[0])


def uint32(data: bytes, at: int) -> int:
    return int(struct.unpack_from("<I", data, at)[0])
