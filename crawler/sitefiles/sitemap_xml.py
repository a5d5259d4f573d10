"""The entries of an XML sitemap or feed, streamed through lxml. Broken markup costs one entry at most."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from lxml import etree

from crawler import limits

LONGEST_TEXT = 8 * limits.URL_LENGTH
# These bound the time and memory that a file of nothing but tags can take.
_MAX_NODES = 25 * limits.SITEMAP_ENTRIES
_MAX_OPEN = limits.SITEMAP_ENTRIES
_MAX_UNPARSED = 4 * limits.MIB  # libxml2 holds a comment, tag or CDATA section until it ends

_PREFIX = r"(?:[\w.-]{1,40}:)?"
_ROOT = re.compile(rf"(?is)<!--.*?(?:-->|\Z)|<{_PREFIX}(urlset|sitemapindex|rss|feed|rdf|html)[\s/>]")
_ENTRY_OF = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry"}
_DATES = ("lastmod", "updated", "pubdate", "published", "date")
_FIELDS = frozenset({"loc", "link", "guid", *_DATES})
_REFERENCE = re.compile(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));")
_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
# An outer element lets a second document follow the first. It declares the usual prefixes because
# lxml drops an undeclared one, which would turn <image:loc> into <loc>.
_WRAPPER = "<file {}>".format(" ".join(f'xmlns:{p}="urn:{p}"' for p in ("image", "video", "xhtml", "atom")))

Add = Callable[[str, str | None], None]


class UnreadableSitemap(Exception):
    """Reading ends here. The message is the sitemap's error."""


def find_root(text: str) -> tuple[str | None, int]:
    """The name and offset of the first element that tells what kind of document this is."""
    root = next((match for match in _ROOT.finditer(text) if match[1]), None)
    return (root[1].lower(), root.start()) if root else (None, 0)


def _character(reference: re.Match[str]) -> str:
    if reference[1]:
        return _PREDEFINED[reference[1]]
    code = int(reference[2]) if reference[2] else int(reference[3], 16)
    return chr(code) if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"


class _Target:
    """Takes lxml's events in place of a tree. Namespaces are often wrong, so any will do."""

    def __init__(self, root: str, add: Add) -> None:
        self.complete = False
        self._root, self._entry_name, self._add = root, _ENTRY_OF[root], add
        self._unparsed = self._nodes = self._open = 0
        self._depth = 0  # 0 outside an entry, 1 in it, 2 in one of its fields
        self._namespace = self._text = ""
        self._field: str | None = None
        self._locations: list[str] = []
        self._found: dict[str, str] = {}

    def count(self, nodes: int, *, unparsed: int = 0) -> None:
        """Account for an event, or for input that has yet to give one."""
        self._nodes += nodes
        self._unparsed = self._unparsed + unparsed if unparsed else 0
        if self._nodes > _MAX_NODES or self._open > _MAX_OPEN or self._unparsed > _MAX_UNPARSED:
            raise UnreadableSitemap("far more markup than a sitemap can need")

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._open += 1
        self.count(1 + len(attributes))
        namespace, _, name = tag.lower().rpartition("}")
        if name == self._entry_name and self._depth < 2 and (not self._depth or namespace == self._namespace):
            self.finish_entry()  # the one before may have been left open
            self._depth, self._namespace, self.complete = 1, namespace, False
        elif self._depth:
            self._depth += 1
            if self._depth == 2:
                ours = name in _FIELDS and (namespace == self._namespace or name in _DATES)
                self._field, self._text = name if ours else None, ""
                if ours and "href" in attributes and attributes.get("rel", "alternate") == "alternate":
                    href = attributes["href"].replace("&#38;", "&")  # as libxml2 hands over an attribute
                    self._keep("html" if "html" in attributes.get("type", "") else "link", href)

    def data(self, text: str) -> None:
        self.count(1)
        if (self._field or self._depth == 1) and len(self._text) <= LONGEST_TEXT:
            self._text += text

    def end(self, tag: str) -> None:
        self._open -= 1
        if not self._depth:
            self.complete = self.complete or tag.lower().endswith(self._root)
        elif self._depth == 1:
            self._keep("bare", self._text)
            self.finish_entry()
        else:
            self._depth -= 1
            if self._depth == 1:
                if self._field:
                    self._keep(self._field, self._text)
                self._field, self._text = None, ""

    def close(self) -> None:
        self.finish_entry()
        self._open = 0

    def _keep(self, name: str, text: str) -> None:
        if len(text) > LONGEST_TEXT or not (value := _REFERENCE.sub(_character, text.strip()).strip()):
            return
        if name != "loc":
            self._found.setdefault(name, value[:64] if name in _DATES else value)
        elif len(self._locations) <= limits.SITEMAP_ENTRIES:  # some files put every <loc> in one entry
            self._locations.append(value)

    def finish_entry(self) -> None:
        locations, found = self._locations, self._found
        self._locations, self._found, self._depth, self._field, self._text = [], {}, 0, None, ""
        if not locations:
            link, other = found.get("html") or found.get("link"), found.get("guid") or found.get("bare", "")
            locations = [link] if link else [other] if _ABSOLUTE.match(other) else []
        date = next((found[name] for name in _DATES if name in found), None) if found else None
        for location in locations:
            self._add(location, date)


def _pieces(texts: Iterable[str], entry: str) -> Iterator[tuple[bool, str]]:
    """The text, cut before each entry, and whether each piece starts with one."""
    opening = re.compile(rf"<{_PREFIX}{entry}[\s>]", re.IGNORECASE)
    held = ""
    for text in texts:
        text = held + text
        end = text.rfind("<", -64)  # a tag here may go on in the next text
        text, held = (text, "") if end < 0 else (text[:end], text[end:])
        start, is_entry = 0, False
        for match in opening.finditer(text):
            yield is_entry, text[start : match.start()]
            start, is_entry = match.start(), True
        yield is_entry, text[start:]
    # Where a file is cut inside an end tag, the text before that tag is whole.
    yield False, held + ">" if held.startswith("</") and ">" not in held else held


def _parser(target: Any, opening: str) -> Any:
    parser = etree.XMLParser(target=target, recover=True, resolve_entities=False, no_network=True)
    parser.feed(f"{_WRAPPER}{opening}".encode())
    return parser


def read_xml(texts: Iterable[str], root: str, add: Add) -> None:
    """Call `add` with the location and date of each entry. `texts` starts at the root element."""
    target = _Target(root, add)
    parser = _parser(target, "")
    try:
        for is_entry, piece in _pieces(texts, _ENTRY_OF[root]):
            # After some errors libxml2 goes silent, so the next entry gets a new parser.
            if is_entry and (log := parser.feed_error_log) and log.filter_from_fatals():
                target.finish_entry()
                target.count(30)
                parser.close()
                parser = _parser(target, f"<{root}>")
            # With every & escaped, a bare one survives and no entity is ever looked up.
            data = piece.replace("&", "&amp;").replace("\0", "").encode()
            target.count(5, unparsed=len(data) + 1)
            parser.feed(data)
    except etree.XMLSyntaxError:
        target.complete = False
    finally:
        target.finish_entry()
    if not target.complete:
        raise UnreadableSitemap("the XML is cut short or broken")
