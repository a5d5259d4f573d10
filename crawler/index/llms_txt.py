"""llms.txt, a list of a crawl's pages for language models, and llms-full.txt, which has their content."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from sqlite3 import Connection
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from crawler.content.chunking import plain_text
from crawler.content.document import Document
from crawler.formats.fit_markdown import fit_markdown
from crawler.formats.render import markdown_of_record
from crawler.formats.source import PageSource
from crawler.index.links import share_of_links
from crawler.index.pages import NoContent, options_of, url_of
from crawler.model.options import Options
from crawler.output import disk
from crawler.output.database import database
from crawler.output.read.view import View

_PARAGRAPH = re.compile(r"(?:\A|\n\n)([\w\[*`](?!``).+)")
_MARKUP = re.compile(r"[\\`*\[\]<]")
_SHORTEST_SUMMARY, _LONGEST_SUMMARY = 40, 200
_TOP_SECTION = "Pages"


def export_llms_txt(folder: Path, out: Path) -> int:
    """Write the two files into the folder `out`, and return the number of pages in them."""
    view = View(folder)
    options = options_of(view)
    with database() as pages:  # they are sorted on disk
        pages.execute("CREATE TABLE pages (url TEXT UNIQUE, depth, section, title, summary, content)")
        for line in view.lines("pages"):
            page = line.parse()
            if content := (_main_content(page, options) or "").strip():
                url = url_of(page)
                title, summary = _one_line(page.get("title") or url), _one_line(_summary(page, content))
                values = [url, page.get("depth", 0), None, title, summary, content]
                pages.execute("INSERT OR IGNORE INTO pages VALUES (?, ?, ?, ?, ?, ?)", values)
        count: int = pages.execute("SELECT count(*) FROM pages").fetchone()[0]
        if not count:
            raise NoContent(folder)
        _name_sections(pages)
        disk.make_directory(out)
        disk.replace(out / "llms.txt", map(str.encode, _listing(pages)))
        disk.replace(out / "llms-full.txt", map(str.encode, _full_text(pages)))
    return count


def _main_content(page: Mapping[str, Any], options: Options) -> str | None:
    if isinstance(page.get("fit_markdown"), str):
        return str(page["fit_markdown"])
    if isinstance(page.get("html"), str):
        return fit_markdown(PageSource(Document.stored({**page, "final_url": url_of(page)}), options))
    return markdown_of_record({"chunks": page["chunks"]} if "chunks" in page else page, options)


def _summary(page: Mapping[str, Any], content: str) -> str:
    """The page's own description, or else the start of its first paragraph."""
    summary = (page.get("metadata") or {}).get("description")
    if not summary:
        paragraphs = (match[1] for match in _PARAGRAPH.finditer(content))
        summary = plain_text(next(filter(_is_prose, paragraphs), ""))
    if len(summary or "") > _LONGEST_SUMMARY:
        return str(summary)[:_LONGEST_SUMMARY].rsplit(" ", 1)[0] + "…"
    return summary or ""


def _is_prose(paragraph: str) -> bool:
    """A banner or a line of a table of contents is long only for its links' targets."""
    return share_of_links(paragraph) < 0.5 and len(plain_text(paragraph)) >= _SHORTEST_SUMMARY


def _one_line(text: str) -> str:
    """Crawled text that stays text in Markdown."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _name_sections(pages: Connection) -> None:
    """A page is listed under the first folder of its URL that not all pages share."""
    first, last = map(_folders, pages.execute("SELECT min(url), max(url) FROM pages").fetchone())
    shared = 0
    while shared < len(first) and first[: shared + 1] == last[: shared + 1]:
        shared += 1

    def section(url: str) -> str:
        return _one_line(unquote("".join(_folders(url)[shared : shared + 1])))

    pages.create_function("section_of", 1, section)
    pages.execute("UPDATE pages SET section = section_of(url)")


def _folders(url: str) -> list[str]:
    parts = urlsplit(url)
    return [parts.netloc, *parts.path.split("/")[1:-1]]


def _head(pages: Connection) -> str:
    """The site goes by the title and summary of its first seed."""
    title, summary = pages.execute("SELECT title, summary FROM pages ORDER BY depth, url LIMIT 1").fetchone()
    return f"# {title}\n\n> {summary}\n" if summary else f"# {title}\n"


def _target(url: str) -> str:
    return re.sub(r"[\s()<>\\]", lambda match: quote(match[0]), url)


def _listing(pages: Connection) -> Iterator[str]:
    yield _head(pages)
    rows = pages.execute("SELECT section, url, title, summary FROM pages ORDER BY section, depth, url")
    for section, members in groupby(rows, key=lambda row: row[0]):
        yield f"\n## {section or _TOP_SECTION}\n\n"
        for _, url, title, summary in members:
            yield f"- [{title}]({_target(url)}){': ' if summary else ''}{summary}\n"


def _full_text(pages: Connection) -> Iterator[str]:
    yield _head(pages)
    for url, title, content in pages.execute(
        "SELECT url, title, content FROM pages ORDER BY section, depth, url"
    ):
        yield f"\n---\n\n# {title}\n\nSource: {_target(url)}\n\n{content}\n"
