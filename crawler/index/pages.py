"""A folder's pages as chunks, whatever formats the crawl stored."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from crawler.content.chunking import Chunk, cut, plain_text
from crawler.content.document import Document
from crawler.errors import CrawlerError
from crawler.formats.chunks import chunks
from crawler.formats.source import PageSource
from crawler.index.progress import Progress
from crawler.model.options import Options
from crawler.output.lines import Line, Source
from crawler.output.read.view import View

_TEXT_KEYS = ("fit_markdown", "markdown", "citations", "text")


class NoContent(CrawlerError):
    """No page of a folder has any text."""

    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"{folder} holds no page content: crawl with `formats` chunks, html or markdown, "
            "and without `no_store`"
        )


def options_of(view: View) -> Options:
    return Options.from_stored(view.state.options if view.state else {})


def url_of(page: Mapping[str, Any]) -> str:
    return str(page.get("final_url") or page["url"])


def chunks_of(page: Mapping[str, Any], options: Options) -> list[Chunk]:
    """The stored chunks, or else new ones. HTML comes before Markdown, since only it has the anchors."""
    if isinstance(stored := page.get("chunks"), list):
        return stored
    if isinstance(page.get("html"), str):
        return chunks(PageSource(Document.stored({**page, "final_url": url_of(page)}), options))
    for key in _TEXT_KEYS:
        if isinstance(text := page.get(key), str):
            return cut(text, url_of(page), options.chunk_size)
    return []


def text_to_embed(headings: Iterable[str], text: str) -> str:
    """What a model reads of a chunk. A link's target would only crowd out the words."""
    return f"{' > '.join(headings)}\n{plain_text(text)}".strip()


def size_and_time(source: Source) -> tuple[int, int]:
    """A file's bytes and when it was last written, or zeros if it has just been moved away."""
    for path in filter(None, (source.path, source.later_path)):
        with suppress(FileNotFoundError):
            status = path.stat()
            return status.st_size, status.st_mtime_ns
    return 0, 0


def reading_progress(view: View, progress: Progress) -> Callable[[Line], None]:
    """A function that reports how far through the bytes of the pages a line is."""
    starts, total = {}, 0
    for source in view.sources("pages"):
        starts[source.part] = total
        total += min(size_and_time(source)[0], source.end)
    return lambda line: progress("Reading pages", starts.get(line.source.part, 0) + line.offset, total)
