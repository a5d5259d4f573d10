"""Reading one sitemap: a URL set, an index, a text list, RSS or Atom, gzipped or not."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import webencodings

from crawler import limits
from crawler.content.decode import xml_encoding
from crawler.fetch.codings import GZIP_MAGIC, BadCoding, TooLarge, capped, gunzip
from crawler.sitefiles.sitemap_xml import LONGEST_TEXT, UnreadableSitemap, find_root, read_xml
from crawler.urls.normalise import resolve

_STEP = 64 * 1024
_NOT_A_SITEMAP = "not a sitemap: it is no URL set, index, feed or list of URLs"

_URL_LINE = re.compile(r"\n[^\S\n]*+(https?://[^\n<]*+)(?=\n)", re.IGNORECASE)


@dataclass
class Sitemap:
    urls: list[tuple[str, str | None]] = field(default_factory=list)
    """Each page's resolved URL, and its date as written."""
    sitemaps: list[str] = field(default_factory=list)
    error: str | None = None
    """Why the file was not read to its end. What came before that point is kept."""


class _Collector:
    """Fills a Sitemap, up to the limits."""

    def __init__(self, base: str) -> None:
        self.sitemap = Sitemap()
        self._base = base
        self._entries = self._characters = 0

    def add(self, location: str, date: str | None = None, *, nested: bool = False) -> None:
        self._entries += 1
        if self._entries > limits.SITEMAP_ENTRIES:
            raise UnreadableSitemap(f"more than {limits.SITEMAP_ENTRIES} entries")
        if (url := resolve(location, self._base)) is None:
            return
        self._characters += len(url)  # short relative URLs can resolve to long ones
        if self._characters > limits.SITEMAP_BYTES:
            raise TooLarge(b"")
        if nested:
            self.sitemap.sitemaps.append(url)
        else:
            self.sitemap.urls.append((url, date))


def _read_lines(texts: Iterable[str], collector: _Collector) -> None:
    rest = "\n"
    for text in chain(texts, "\n"):
        text = rest + text.replace("\r", "\n")
        for line in _URL_LINE.findall(text):
            collector.add(line.strip())
        rest = "\n" + text.rpartition("\n")[2]
        if len(rest) > LONGEST_TEXT:
            rest = "\n<"  # spoils the line, so that its end is not taken for a URL
    if not collector.sitemap.urls:
        raise UnreadableSitemap(_NOT_A_SITEMAP)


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
    root, offset = find_root(start)
    if root and root != "html":
        # The parser never sees what comes before the root: a DTD, blank lines, a script's warnings.
        read_xml(chain([start[offset:]], texts), root, partial(collector.add, nested=root == "sitemapindex"))
    elif root or start.lstrip().startswith("<"):
        raise UnreadableSitemap(_NOT_A_SITEMAP)
    else:
        _read_lines(chain([start], texts), collector)


def parse_sitemap(body: bytes, url: str) -> Sitemap:
    """The entries of the sitemap fetched from `url`. Bad input sets `error` and never raises."""
    collector = _Collector(url)
    try:
        _read(body, collector)
    except TooLarge:
        collector.sitemap.error = f"larger than {limits.SITEMAP_BYTES // limits.MIB} MiB"
    except (UnreadableSitemap, BadCoding) as reason:
        collector.sitemap.error = str(reason)
    return collector.sitemap
