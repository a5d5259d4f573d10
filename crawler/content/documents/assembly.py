"""The last step of every reader here: from a body's HTML and its properties to a Document."""

import re
from collections.abc import Iterable, Mapping
from html import escape

import turbohtml

from crawler.content.document import Document, well_formed
from crawler.urls.documents import file_name_of

_FIRST_HEADING = re.compile(r"<h([1-6])\b[^<>]*>(.{1,1000}?)</h\1>", re.DOTALL)
_TARGET = re.compile(r' href="([^"]*)"')
# What programs put there when the author has named nothing.
_NO_TITLE = re.compile(
    r"untitled(?: document)?|unknown|presentation\d*|word document|no slide title"
    r"|powerpoint\W\w+|\w+ (?:\w\w )?powerpoint|(?:slide|folie|diapositiv[ae]|слайд|スライド|幻灯片) 1"
    r"|microsoft (?:word|powerpoint) - .*|https?://\S*"
    r"|.*\.(?:ai|cdr|docx?|dvi|eps|fm|indd|od[gpst]|pdf|pptx?|ps|qx[dp]|rtf|tex|vsdx?|wpd|xlsx?)",
    re.IGNORECASE,
)
_META_NAMES = {
    "author": "author",
    "description": "description",
    "keywords": "keywords",
    "language": "language",
    "created": "dcterms.created",
    "modified": "dcterms.modified",
}


def assemble(
    body_html: str, properties: Mapping[str, str], url: str, media_type: str, *, opening: str | None = None
) -> Document:
    """`properties` may have a title, author, description, keywords, language, created and modified.

    A file that states no title gets its `opening`, which by default is its first heading, or else its name.
    """
    title = properties.get("title", "").strip()
    if not title or _NO_TITLE.fullmatch(title):
        title = _first_heading(body_html) if opening is None else opening
    head = [f"<title>{escape(title or file_name_of(url))}</title>"]
    for name, meta_name in _META_NAMES.items():
        if value := properties.get(name, "").strip():
            head.append(f'<meta name="{meta_name}" content="{escape(value)}">')
    html = f'<!doctype html><meta charset="utf-8">{"".join(head)}<body>{body_html}'
    return Document.converted(html, url, media_type)


def with_hidden_links(html: str, targets: Iterable[str]) -> str:
    """The HTML, and a link to each target that it lacks. A hidden link is followed, and shows nothing."""
    shown = set(_TARGET.findall(html))
    missing = [target for target in dict.fromkeys(map(escape, targets)) if target not in shown]
    links = "".join(f'<a href="{target}"></a>' for target in missing)
    return f"{html}<div hidden>{links}</div>" if links else html


def _first_heading(body_html: str) -> str:
    heading = _FIRST_HEADING.search(body_html, 0, 20_000)
    return turbohtml.parse(well_formed(heading[2])).text.strip() if heading else ""
