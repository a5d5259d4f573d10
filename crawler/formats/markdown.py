"""The whole body as Markdown."""

from crawler.content.markdown import write
from crawler.formats.source import PageSource


def markdown(source: PageSource) -> str:
    return source.verbatim("markdown") or write(source.linked_body)
