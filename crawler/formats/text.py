"""The whole body as plain text."""

from crawler.formats.source import Source


def text(source: Source) -> str:
    return source.body.to_text()
