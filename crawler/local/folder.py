"""The output folder of a one-machine run."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from crawler.errors import CrawlerError, Refusal
from crawler.output import disk

STATE_DIR = ".crawler"


def busy(output_dir: Path) -> Refusal:
    return Refusal(f"another crawl is running in {output_dir}: stop it, or use another folder")


@contextlib.contextmanager
def holding(output_dir: Path) -> Iterator[None]:
    """Keep other runs out of a folder, so that one which is refused has changed nothing in Redis."""
    try:
        output_dir.mkdir(parents=True, exist_ok=True)
        lock = disk.lock(output_dir)
    except BlockingIOError:
        raise busy(output_dir) from None
    except OSError as error:
        raise disk_error(output_dir, error) from None
    try:
        yield
    finally:
        disk.unlock(lock)


def disk_error(folder: Path, error: OSError) -> CrawlerError:
    why = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror or error
    return CrawlerError(
        f"cannot write to {folder}: {why}; mend that and run again, or choose another with -o"
    )
