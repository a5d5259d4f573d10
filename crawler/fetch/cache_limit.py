"""Keeping a cache folder within its size, by removing the entries that were used least recently."""

import math
import os
import re
import threading
from contextlib import suppress
from pathlib import Path

_BLOCK_BYTES = 4096
"""What a file costs on disk is a whole number of these."""
_SPARE_SHARE = 0.1
"""A trim frees this much of the limit, and the next one comes when that much has been written."""
_ENTRY_NAME = re.compile(r"[0-9a-f]{64}")


def _blocks(size: int) -> int:
    return math.ceil(size / _BLOCK_BYTES)


class SizeLimit:
    """Counts what all processes write to the folder in the file `written`, which gains a byte a block."""

    def __init__(self, directory: Path, max_bytes: int) -> None:
        self._directory, self._tally = directory, directory / "partial" / "written"
        self._most_blocks = max_bytes // _BLOCK_BYTES

    def count(self, size: int) -> None:
        """Note a new entry. Now and then this starts a trim, in a thread since it lists the whole folder."""
        with suppress(OSError), self._tally.open("ab") as tally:
            tally.write(bytes(_blocks(size)))
            if tally.tell() > self._most_blocks * _SPARE_SHARE:
                tally.truncate(0)
                threading.Thread(target=self._trim, name="cache-trim").start()

    def _trim(self) -> None:
        room = self._most_blocks * (1 - _SPARE_SHARE)
        for _, size, path in sorted(self._entries(), reverse=True):
            room -= _blocks(size)
            if room < 0:
                with suppress(OSError):
                    path.unlink()

    def _entries(self) -> list[tuple[float, int, Path]]:
        """When each was last used, its size and its path. Files that are not the cache's are left out."""
        entries = []
        for path in self._directory.glob("[0-9a-f][0-9a-f]/*"):
            if _ENTRY_NAME.fullmatch(path.name):
                with suppress(OSError):
                    details = os.lstat(path)
                    entries.append((details.st_mtime, details.st_size, path))
        return entries
