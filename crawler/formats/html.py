"""The decoded page."""

from crawler.formats.source import PageSource


def html(source: PageSource) -> str:
    return source.document.html
