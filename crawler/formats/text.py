"""The whole body as plain text."""

from crawler.formats.source import PageSource


def text(source: PageSource) -> str:
    return source.verbatim("text") or source.body.to_text()
