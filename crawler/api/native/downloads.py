"""A crawl's results as one file, made while it is sent."""

import csv
import functools
import io
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from fastapi.responses import StreamingResponse

from crawler.api.crawl import CrawlView
from crawler.api.errors import ApiError
from crawler.formats.render import markdown_of_html
from crawler.model.options import Options
from crawler.output.read.discards import standing_discards
from crawler.output.read.export import markdown_files
from crawler.output.read.view import View
from crawler.wording import for_api

DownloadFormat = Literal["jsonl", "markdown", "csv"]
_PIECE_BYTES = 256 * 1024  # each piece costs a turn in a thread
_FORMULA_STARTS = ("=", "+", "-", "@")
_DISCARD_COLUMNS = {
    "url": "url",
    "outcome": "outcome",
    "statusCode": "status_code",
    "reason": "reason",
    "depth": "depth",
    "attempts": "attempts",
    "discardedAt": "discarded_at",
}


def download(crawl: CrawlView, wanted: DownloadFormat) -> StreamingResponse:
    """What is written so far. This reads the folder, so call it in a thread."""
    view = View(crawl.written_folder())
    if wanted == "markdown":
        pieces, media_type, name = _zipped(view, crawl.stored.options), "application/zip", "markdown.zip"
    elif wanted == "csv":
        pieces, media_type, name = _discards_as_csv(view), "text/csv", "discards.csv"
    else:
        pieces = (line.data.rstrip(b"\r\n") + b"\n" for line in view.lines("pages"))
        media_type, name = "application/jsonl", "pages.jsonl"
    headers = {"content-disposition": f'attachment; filename="{crawl.id}-{name}"'}
    return StreamingResponse(_joined(pieces), media_type=media_type, headers=headers)


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    waiting = bytearray()
    for piece in pieces:
        waiting += piece
        if len(waiting) >= _PIECE_BYTES:
            yield bytes(waiting)
            waiting.clear()
    yield bytes(waiting)


class _Pipe:
    """A file that cannot seek, so that zipfile never goes back to what has been sent."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._written.append(data)
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self) -> bytes:
        written, self._written = self._written, []
        return b"".join(written)


def _zipped(view: View, options: Options) -> Iterator[bytes]:
    files = markdown_files(view, functools.partial(markdown_of_html, options=options))
    if (first := next(files, None)) is None:
        message = "this crawl has stored no text or HTML to make Markdown of: download it with format=jsonl"
        raise ApiError(409, "no_content", message)

    def pieces() -> Iterator[bytes]:
        pipe = _Pipe()
        with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in chain([first], files):
                archive.writestr(name.as_posix(), text)
                yield pipe.take()
        yield pipe.take()

    return pieces()


def _csv_row(values: Iterable[object]) -> bytes:
    """A cell that a spreadsheet would run as a formula gets an apostrophe, which makes it text."""
    cells = ["" if value is None else str(value) for value in values]
    row = io.StringIO()
    csv.writer(row, quoting=csv.QUOTE_ALL).writerow(
        f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell for cell in cells
    )
    return row.getvalue().encode()


def _discards_as_csv(view: View) -> Iterator[bytes]:
    yield "\N{BYTE ORDER MARK}".encode() + _csv_row(_DISCARD_COLUMNS)  # Excel needs it to read UTF-8
    for discard in standing_discards(view):
        discard["reason"] = for_api(discard["reason"])
        yield _csv_row(discard.get(key) for key in _DISCARD_COLUMNS.values())
