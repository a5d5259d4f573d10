"""The reader of Markdown, in GitHub's dialect of CommonMark."""

import re
from collections.abc import Sequence

import cmarkgfm

from crawler.content.decode import decode
from crawler.content.document import Document
from crawler.content.documents.assembly import assemble

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?=[\w-]+:)(.{0,20000}?)\n---[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_ONE_LINE_PROPERTY = re.compile(r"^(\w+):[ \t]+(?![|>\[{])(.+)", re.MULTILINE)
_OPTIONS = (
    cmarkgfm.Options.CMARK_OPT_UNSAFE  # keeps the HTML that the text has, like that of any crawled page
    | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
    | cmarkgfm.Options.CMARK_OPT_STRIKETHROUGH_DOUBLE_TILDE
)


def html_of(markdown: str, extensions: Sequence[str]) -> str:
    html: str = cmarkgfm.markdown_to_html_with_extensions(markdown, _OPTIONS, list(extensions))
    return html


def read(body: bytes, content_type: str, url: str) -> Document:
    source = decode(body, content_type)[0]
    properties, content = _split_front_matter(source)
    html = html_of(content.replace("\0", "\ufffd"), ("table", "strikethrough", "autolink", "tagfilter"))
    document = assemble(html, properties, url, "text/markdown")
    document.verbatim = {"markdown": source}
    return document


def _split_front_matter(source: str) -> tuple[dict[str, str], str]:
    """The simple values of the YAML block that site generators put first, and the text after it."""
    block = _FRONT_MATTER.match(source)
    if not block:
        return {}, source
    properties = {name: value.strip().strip("\"'") for name, value in _ONE_LINE_PROPERTY.findall(block[1])}
    properties.setdefault("created", properties.get("date", ""))
    return properties, source[block.end() :]
