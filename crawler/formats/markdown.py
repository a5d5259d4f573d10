"""The whole body as Markdown."""

from crawler.content.markdown import write
from crawler.formats.source import Source


def markdown(source: Source) -> str:
    return write(source.linked_body)
