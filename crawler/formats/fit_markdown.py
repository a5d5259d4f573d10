"""The main content as Markdown."""

from crawler.content.markdown import write
from crawler.formats.source import PageSource


def fit_markdown(source: PageSource) -> str:
    return source.verbatim("markdown") or write(source.main_content)
