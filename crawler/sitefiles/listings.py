"""Recognising a sitemap or a feed that was given as a seed."""

import re

from crawler.content.decode import media_type_of
from crawler.fetch.codings import GZIP_MAGIC
from crawler.urls.documents import extension_of, file_name_of

START_BYTES = 4096
_EXTENSIONS = ("xml", "rss", "atom", "rdf", "gz")
_XML_START = re.compile(
    rb"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<(?:[\w.-]+:)?(?:urlset|sitemapindex|rss|feed|rdf)[\s/>]",
    re.IGNORECASE | re.DOTALL,
)
_URL_LINE = re.compile(rb"https?://\S+")
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xfe\xff"


def might_be_listing(content_type: str, url: str) -> bool:
    """Whether the start of a response that is no web page is worth a look."""
    media_type = media_type_of(content_type)
    is_named_so = extension_of(url) in _EXTENSIONS or "sitemap" in file_name_of(url).lower()
    return is_named_so or media_type.endswith(("xml", "gzip"))


def starts_like_listing(body: bytes, url: str) -> bool:
    """Whether it is a sitemap, an index, a feed or nothing but URLs, whatever type it was served as."""
    if body.startswith(GZIP_MAGIC):
        return bool(re.search(r"sitemap|\.xml", url, re.IGNORECASE))
    start = body[:START_BYTES].lstrip(_BYTE_ORDER_MARKS).replace(b"\0", b"")  # UTF-16 has the same letters
    if not start.lstrip().startswith(b"http"):
        return bool(_XML_START.match(start))
    lines = start.split()
    whole_lines = lines[:-1] if len(body) > START_BYTES else lines
    return all(map(_URL_LINE.fullmatch, whole_lines))
