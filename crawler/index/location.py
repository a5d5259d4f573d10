"""Where `search` and `sync` keep what they work out from a folder."""

import os
from contextlib import suppress
from pathlib import Path

import xxhash


def index_directory(folder: Path, name: str) -> Path:
    """The directory of that name: in the folder, or in the user's cache if that cannot be written."""
    inside = folder / ".index" / name
    with suppress(OSError):
        inside.mkdir(parents=True, exist_ok=True)
        if os.access(inside, os.W_OK):
            return inside
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    outside = cache / "tiptoe" / "index" / xxhash.xxh3_128_hexdigest(bytes(folder.resolve()))
    outside.mkdir(mode=0o700, parents=True, exist_ok=True)
    (outside / name).mkdir(exist_ok=True)
    return outside / name
