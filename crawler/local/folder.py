"""Keeping two runs out of one output folder."""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from crawler.errors import CrawlerError, Refusal
from crawler.output import disk

STATE_DIR = ".crawler"
"""Where in an output folder its private Redis keeps its data."""


def busy(output_dir: Path) -> Refusal:
    return Refusal(f"another crawl is running in {output_dir}: stop it, or use another folder")


def disk_error(folder: Path, error: OSError) -> CrawlerError:
    why = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror or error
    return CrawlerError(
        f"cannot write to {folder}: {why}; mend that and run again, or choose another `output_dir`"
    )


@contextlib.contextmanager
def locked(folder: Path, lock_name: str, refusal: Refusal) -> Iterator[None]:
    """Create the folder and hold the lock of that name in it. Raises `refusal` if another process has it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = disk.lock(folder / lock_name)
    except BlockingIOError:
        raise refusal from None
    except OSError as error:
        raise disk_error(folder, error) from None
    try:
        yield
    finally:
        disk.unlock(lock)


def holding(output_dir: Path) -> AbstractContextManager[None]:
    """Keep other runs out of a folder, so that one which is refused has changed nothing in Redis."""
    return locked(output_dir, ".", busy(output_dir))
