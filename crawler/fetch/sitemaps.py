"""Reading one sitemap: a URL set, an index, a text list, RSS or Atom, gzipped or not."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

import webencodings
from lxml import etree

from crawler import limits
from crawler.extract.decode import xml_encoding
from crawler.fetch.codings import GZIP_MAGIC, BadCoding, TooLarge, capped, gunzip
from crawler.urls.normalise import resolve

_STEP = 64 * 1024
_LONGEST_TEXT = 8 * limits.URL_LENGTH
_MAX_NODES = 25 * limits.SITEMAP_ENTRIES  # bounds the time that a file of empty tags can take
_NOT_A_SITEMAP = "not a sitemap: it is no URL set, index, feed or list of URLs"

_ROOT = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?:[\w.-]{1,40}:)?(urlset|sitemapindex|rss|feed|rdf|html)[\s/>]", re.I | re.S
)
_ENTRY_OF = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry"}
_DATES = ("lastmod", "updated", "pubdate", "published", "date")
_FIELDS = frozenset({"loc", "link", "guid", *_DATES})
_REFERENCE = re.compile(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));")
_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_ABSOLUTE = re.compile(r"https?://", re.IGNORECASE)
_URL_LINE = re.compile(r"\n[^\S\n]*+(https?://[^\n<]*+)(?=\n)", re.IGNORECASE)


@dataclass
class Sitemap:
    urls: list[tuple[str, str | None]] = field(default_factory=list)
    """Each page's resolved URL, and its date as written."""
    sitemaps: list[str] = field(default_factory=list)
    error: str | None = None
    """Why the file was not read to its end. What came before that point is kept."""


class _Stop(Exception):
    """Reading ends here. The message is the sitemap's error."""


class _Collector:
    """Fills a Sitemap, up to the limits."""

    def __init__(self, base: str) -> None:
        self.sitemap = Sitemap()
        self._base = base
        self._entries = self._characters = 0

    def add(self, location: str, date: str | None = None, *, nested: bool = False) -> None:
        self._entries += 1
        if self._entries > limits.SITEMAP_ENTRIES:
            raise _Stop(f"more than {limits.SITEMAP_ENTRIES} entries")
        if (url := resolve(location, self._base)) is None:
            return
        self._characters += len(url)  # short relative URLs can resolve to long ones
        if self._characters > limits.SITEMAP_BYTES:
            raise TooLarge(b"")
        if nested:
            self.sitemap.sitemaps.append(url)
        else:
            self.sitemap.urls.append((url, date))


def _character(reference: re.Match[str]) -> str:
    if reference[1]:
        return _PREDEFINED[reference[1]]
    code = int(reference[2]) if reference[2] else int(reference[3], 16)
    return chr(code) if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"


def _value(text: str) -> str:
    """Text from the parser, which leaves references as written. Too long a text counts as none."""
    return _REFERENCE.sub(_character, text).strip() if len(text) <= _LONGEST_TEXT else ""


class _Target:
    """Takes lxml's events in place of a tree. Namespaces are often wrong, so any will do."""

    def __init__(self, root: str, collector: _Collector) -> None:
        self.complete = False
        self._root, self._entry_name, self._collector = root, _ENTRY_OF[root], collector
        self._nodes = 0
        self._depth = 0  # 0 outside an entry, 1 in it, 2 in one of its fields
        self._namespace = self._text = ""
        self._field: str | None = None
        self._found: dict[str, list[str]] = {}

    def _count(self) -> None:
        self._nodes += 1
        if self._nodes > _MAX_NODES:
            raise _Stop(f"more than {_MAX_NODES} XML nodes")

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._count()
        namespace, _, name = tag.lower().rpartition("}")
        if name == self._entry_name and (
            not self._depth or (self._depth == 1 and namespace == self._namespace)
        ):
            self.finish_entry()  # the one before may have been left open
            self._depth, self._namespace, self._text, self._field = 1, namespace, "", None
            self.complete = False
        elif self._depth:
            self._depth += 1
            if self._depth == 2:
                ours = name in _FIELDS and (namespace == self._namespace or name in _DATES)
                self._field, self._text = name if ours else None, ""
                if ours and "href" in attributes and attributes.get("rel", "alternate") == "alternate":
                    self._keep("href" if "html" in attributes.get("type", "") else "link", attributes["href"])

    def data(self, text: str) -> None:
        self._count()
        if (self._field or self._depth == 1) and len(self._text) <= _LONGEST_TEXT:
            self._text += text

    def end(self, tag: str) -> None:
        if self._depth == 1:
            self._keep("bare", self._text)
            self.finish_entry()
        elif self._depth == 2:
            if self._field:
                self._keep(self._field, self._text)
            self._field, self._text = None, ""
        elif not self._depth:
            self.complete = self.complete or tag.lower().endswith(self._root)
            return
        self._depth -= 1

    def close(self) -> None:
        """lxml requires this of a target."""

    def _keep(self, name: str, text: str) -> None:
        if value := _value(text):
            values = self._found.setdefault(name, [])
            if len(values) <= limits.SITEMAP_ENTRIES:
                values.append(value)

    def finish_entry(self) -> None:
        found, self._found = self._found, {}
        date = next((found[name][0] for name in _DATES if name in found), None)
        locations = found.get("loc") or (found.get("href") or found.get("link", []))[:1]
        if not locations:
            locations = [text for text in found.get("guid") or found.get("bare", []) if _ABSOLUTE.match(text)]
        for location in locations:
            self._collector.add(location, date, nested=self._root == "sitemapindex")


def _read_xml(texts: Iterable[str], root: str, collector: _Collector) -> None:
    target = _Target(root, collector)
    parser = etree.XMLParser(target=target, recover=True, resolve_entities=False, no_network=True)  # type: ignore[call-overload]
    tail = ""
    try:
        parser.feed(b"<file>")  # so that a second document, appended to the first, is read too
        for text in texts:
            # With every & escaped, a bare one survives and no entity is ever looked up.
            parser.feed(text.replace("&", "&amp;").replace("\0", "").encode())
            tail = (tail + text)[-64:]
        if re.search(r"</[\w:]*\Z", tail):  # cut inside an end tag, so the text before it is whole
            parser.feed(b">")
    except etree.XMLSyntaxError:
        target.complete = False
    finally:
        target.finish_entry()
    if not target.complete:
        raise _Stop("the XML is cut short or broken")


def _read_lines(texts: Iterable[str], collector: _Collector) -> None:
    rest = "\n"
    for text in chain(texts, "\n"):
        text = rest + text.replace("\r", "\n")
        for line in _URL_LINE.findall(text):
            collector.add(line.strip())
        rest = "\n" + text.rpartition("\n")[2]
        if len(rest) > _LONGEST_TEXT:
            rest = "\n<"  # spoils the line, so that its end is not taken for a URL
    if not collector.sitemap.urls:
        raise _Stop(_NOT_A_SITEMAP)


def _unpacked(body: bytes) -> Iterator[bytes]:
    chunks: Iterator[bytes] = (body[start : start + _STEP] for start in range(0, len(body), _STEP))
    return capped(gunzip(chunks) if body.startswith(GZIP_MAGIC) else chunks, limits.SITEMAP_BYTES)


def _head(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Enough of a file to tell its kind, and the rest. A fault on the way is put off until the rest."""
    head = bytearray()
    try:
        for chunk in chunks:
            head += chunk
            if len(head) >= _STEP:
                break
    except (BadCoding, TooLarge) as fault:
        return bytes(head), _raising(fault)
    return bytes(head), chunks


def _raising(fault: Exception) -> Iterator[bytes]:
    yield b""
    raise fault


def _read(body: bytes, collector: _Collector) -> None:
    head, rest = _head(_unpacked(body))
    encoding = webencodings.lookup(xml_encoding(head)) or webencodings.UTF8
    decoder: codecs.IncrementalDecoder = encoding.codec_info.incrementaldecoder("replace")
    start, texts = decoder.decode(head).lstrip("\ufeff"), map(decoder.decode, rest)
    root = next((match for match in _ROOT.finditer(start) if match[1]), None)
    if root and root[1].lower() != "html":
        # The parser never sees what comes before the root: a DTD, blank lines, a script's warnings.
        _read_xml(chain([start[root.start() :]], texts), root[1].lower(), collector)
    elif root or start.lstrip().startswith("<"):
        raise _Stop(_NOT_A_SITEMAP)
    else:
        _read_lines(chain([start], texts), collector)


def parse_sitemap(body: bytes, url: str) -> Sitemap:
    """The entries of the sitemap fetched from `url`. Bad input sets `error` and never raises."""
    collector = _Collector(url)
    try:
        _read(body, collector)
    except TooLarge:
        collector.sitemap.error = f"larger than {limits.SITEMAP_BYTES // limits.MIB} MiB"
    except (_Stop, BadCoding) as reason:
        collector.sitemap.error = str(reason)
    return collector.sitemap
