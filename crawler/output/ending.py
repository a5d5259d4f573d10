"""The note in a folder whose crawl ended as incomplete, for readers that have no Redis."""

from pathlib import Path

INCOMPLETE_FILE = "incomplete.txt"


def note_ending(directory: Path, incomplete_reason: str | None) -> None:
    """Write the note, or remove it if the crawl is whole."""
    if incomplete_reason:
        (directory / INCOMPLETE_FILE).write_text(incomplete_reason + "\n", "utf-8", errors="replace")
    else:
        (directory / INCOMPLETE_FILE).unlink(missing_ok=True)


def incomplete_reason(directory: Path) -> str | None:
    """Why the folder's crawl last ended as incomplete, or None if it did not."""
    path = directory / INCOMPLETE_FILE
    return path.read_text("utf-8", errors="replace").strip() if path.is_file() else None
