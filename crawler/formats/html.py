"""The decoded page."""

from crawler.formats.source import Source


def html(source: Source) -> str:
    return source.document.html
