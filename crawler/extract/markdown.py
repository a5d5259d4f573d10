"""Writing a readable tree as Markdown."""

import copy
import re

from turbohtml import Element, Markdown, Text

from crawler.extract.document import Document
from crawler.extract.inventory import image_url, link_text, target

_STYLE = Markdown(tables=Markdown.Tables(cell_blocks="text"))
_CONTACT = re.compile(r"(?:mailto|tel):[!-~]{1,500}", re.IGNORECASE)


def make_absolute(root: Element, document: Document) -> None:
    """Resolve links and images in place. Those that lead nowhere on the web leave only their text."""
    for image in root.select("img"):
        if url := image_url(image, document):
            image.attrs["src"] = url
        else:
            image.replace_with(Text(image.attr("alt") or ""))
    for link in root.select("a[href]"):
        href = link.attr("href") or ""
        url = target(href, document) or (_CONTACT.fullmatch(href) and href)
        if url and (len(link) or link_text(link)):
            link.attrs["href"] = url
            if not len(link):
                link.text = link_text(link)
        else:
            del link.attrs["href"]


def write(root: Element) -> str:
    return root.to_markdown(_STYLE)


def with_citations(root: Element) -> str:
    """Markdown whose links are numbered references, one number for each URL, defined at the end."""
    root = copy.copy(root)
    numbers: dict[str, int] = {}

    def cite(link: Element, text: str) -> str:
        url = link.attr("href")
        if not url or not text.strip():
            return text
        return f"[{' '.join(text.split())}][{numbers.setdefault(url, len(numbers) + 1)}]"

    text = root.to_markdown(Markdown(tables=_STYLE.tables, converters={"a": cite}))
    references = "\n".join(f"[{number}]: {_destination(url)}" for url, number in numbers.items())
    return f"{text}\n\n## References\n\n{references}" if references else text


def _destination(url: str) -> str:
    return re.sub(r"[\\()<>]|&(?=#?\w+;)", r"\\\g<0>", url)
