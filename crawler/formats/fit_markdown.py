"""The main content as Markdown."""

from crawler.content.markdown import write
from crawler.formats.source import Source


def fit_markdown(source: Source) -> str:
    return write(source.main_content)
