"""Cutting a page's Markdown into chunks: at headings first, then between blocks."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

import xxhash

from crawler.content.markdown_blocks import FENCED, HEADING, blocks
from crawler.content.packing import Piece, pack
from crawler.urls.routes import split_route

_FENCED_OR_HEADING = re.compile(rf"^(?:{FENCED}|{HEADING})", re.MULTILINE)
_ONLY_HEADINGS = re.compile(r"(?:#{1,6} .*+\n*+)++")
_MARKUP = re.compile(
    r"""\\(?P<escaped>[!-/:-@\[-`{-~])
    | (?P<ticks>`{1,9}+)(?P<code>[^\n]{1,500}?)(?P=ticks)
    | (?P<formula>\$[^\s$][^\n$]{0,200}+(?<!\s)\$)
    | \]\( (?: <[^>\n]{0,2000}+> | (?:[^\s()\\]++|\\.|\([^\s()]{0,200}+\)){0,50}+ )
           (?:\ "(?:\\.|[^"\\]){0,500}+")?\)
    | !\[ | [\[*¶]""",
    re.VERBOSE,
)
_LONGEST_HEADING = 300
"""Every chunk of a section repeats its headings."""
_BEFORE_TERM, _AFTER_TERM = 1, -1
"""The preference for a cut beside a term of a definition list."""


class Chunk(TypedDict):
    id: str
    url: str
    headings: list[str]
    text: str


class Anchor(NamedTuple):
    """A place in the Markdown that a URL's fragment leads to."""

    offset: int
    """The start of its line."""
    fragment: str
    kind: Literal["heading", "term", "page"]


@dataclass(slots=True)
class _Section:
    start: int
    """Where its text starts, which may be at the headings above its own."""
    body: int
    headings: list[tuple[int, str]]
    """The level and text of each heading that it is under."""
    fragment: str


def plain_text(markdown: str) -> str:
    """Markdown without its links' targets, emphasis and escapes."""
    return _MARKUP.sub(lambda match: match["escaped"] or match["code"] or match["formula"] or "", markdown)


def cut(markdown: str, url: str, size: int, anchors: Sequence[Anchor] = ()) -> list[Chunk]:
    """The chunks of the page at `url`, each of at most `size` characters. `anchors` are in order."""
    url, route = split_route(url)
    url += route
    terms = [anchor for anchor in anchors if anchor.kind == "term"]
    sections = _sections(markdown, anchors)
    ends = [*(section.start for section in sections[1:]), len(markdown)]
    chunks: list[Chunk] = []
    seen: Counter[str] = Counter()
    for section, end in zip(sections, ends, strict=True):
        headings = [title for _, title in section.headings if title]
        for text, fragment in _texts(markdown, section, end, size, terms):
            content = "\0".join([url, *headings, text])
            seen[content] += 1
            chunk_id = xxhash.xxh3_128_hexdigest(f"{content}\0{seen[content]}".encode())
            address = f"{url}#{fragment}" if fragment and not route else url
            chunks.append(Chunk(id=chunk_id, url=address, headings=headings, text=text))
    return chunks


def _sections(markdown: str, anchors: Sequence[Anchor]) -> list[_Section]:
    """A section starts at each heading, and at each page of a PDF."""
    fragments = {anchor.offset: anchor.fragment for anchor in anchors if anchor.kind == "heading"}
    starts: list[tuple[int, str | re.Match[str]]] = [
        (anchor.offset, anchor.fragment) for anchor in anchors if anchor.kind == "page"
    ]
    has_pages = bool(starts)
    starts += [(found.start(), found) for found in _FENCED_OR_HEADING.finditer(markdown) if found["level"]]
    sections = [_Section(0, 0, [], "")]
    fragment_at_level: dict[int, str] = {}
    for start, found in sorted(starts, key=lambda each: each[0]):
        last = sections[-1]
        if isinstance(found, str):
            sections.append(_Section(start, start, last.headings, found))
            continue
        level = len(found["level"])
        above = [heading for heading in last.headings if heading[0] < level]
        inherited = fragment_at_level[above[-1][0]] if above else ""
        fragment_at_level[level] = last.fragment if has_pages else fragments.get(start, inherited)
        if above == last.headings and not markdown[last.body : start].strip():
            start = sections.pop().start  # a heading with nothing but a subsection under it
        title = plain_text(found["title"] or "").strip()[:_LONGEST_HEADING]
        sections.append(_Section(start, found.end(), [*above, (level, title)], fragment_at_level[level]))
    return sections


def _texts(
    markdown: str, section: _Section, end: int, size: int, terms: Sequence[Anchor]
) -> Iterator[tuple[str, str]]:
    """The text and the fragment of each chunk of a section."""
    whole = markdown[section.start : end]
    if len(text := whole.strip()) <= size:
        if text.strip("# \n"):
            yield text, section.fragment
        return
    first, stop = (bisect_left(terms, (offset,)) for offset in (section.start, end))
    fragments = {term.offset - section.start: term.fragment for term in terms[first:stop]}
    offsets = list(fragments)
    runs = pack(_keep_terms_with_definitions(blocks(whole, size), fragments), size)
    if len(runs) > 1 and _ONLY_HEADINGS.fullmatch(runs[0].text) and len(runs[0].text) <= _LONGEST_HEADING:
        del runs[0]  # the next block left it no room, and `headings` has it
    for run in runs:
        terms_before = bisect_right(offsets, run.offset)
        yield run.text, fragments[offsets[terms_before - 1]] if terms_before else section.fragment


def _keep_terms_with_definitions(pieces: Iterator[Piece], terms: dict[int, str]) -> list[Piece]:
    kept: list[Piece] = []
    for piece in pieces:
        if kept and kept[-1].offset in terms:
            piece = piece._replace(preference=_AFTER_TERM)
        elif piece.offset in terms and piece.preference >= 0:
            piece = piece._replace(preference=_BEFORE_TERM)
        kept.append(piece)
    return kept
