"""Markdown with numbered references."""

import copy
import re

from crawler.content.markdown import write
from crawler.formats.source import PageSource

_MARK = "\ud800"  # no page can forge it: a Document holds no lone surrogates
_MARKED = re.compile(rf"\({_MARK}(\d+)\)")


def citations(source: PageSource) -> str:
    """Markdown whose links are numbered references, one number for each URL, defined at the end."""
    root = copy.copy(source.linked_body)
    links = root.select("a[href]")
    urls = [link.attr("href") or "" for link in links]
    for index, link in enumerate(links):
        link.attrs.clear()
        link.attrs["href"] = f"{_MARK}{index}"
    numbers: dict[str, int] = {}
    text = _MARKED.sub(
        lambda mark: f"[{numbers.setdefault(urls[int(mark[1])], len(numbers) + 1)}]", write(root)
    )
    references = "\n".join(f"[{number}]: {_destination(url)}" for url, number in numbers.items())
    return f"{text}\n\n## References\n\n{references}" if references else text


def _destination(url: str) -> str:
    return re.sub(r"[\\()<>]|&(?=#?\w+;)", r"\\\g<0>", url)
