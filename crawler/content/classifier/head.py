"""What a page says of itself outside its body: its address, title, summary and declared types."""

import re
from collections import defaultdict
from urllib.parse import urlsplit

import numpy as np

from crawler.content.classifier.words import LONG_WORD, words_of
from crawler.content.document import Document

_PAGE_TYPES = {
    "article": re.compile("Article|Posting"),
    "news": re.compile("NewsArticle"),
    "product": re.compile("Product"),
    "thread": re.compile("Forum|QAPage"),
    "listing": re.compile("CollectionPage|ItemList"),
}
_MANUAL_GENERATOR = re.compile(
    "sphinx|docutils|docbook|mkdocs|docusaurus|vitepress|vuepress|starlight|doxygen|javadoc|rustdoc|mdbook"
    "|makeinfo|texi2|asciidoctor|antora|gitbook|docfx|pdoc|exdoc|mintlify",
    re.IGNORECASE,
)
# JSON-LD is searched rather than parsed, which is quicker and also reads the broken kind.
_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)')
_SCHEMA_DESCRIPTION = re.compile(r'"description"\s*:\s*"([^"]{1,2000})')
_LONGEST_SCHEMA = 20_000
_TITLE, _SUMMARY, _ADDRESS, _TYPES = range(4)


def _item_types(document: Document) -> list[str]:
    """What microdata calls the items that hold the headline or the first article, or else the whole page."""
    types = []
    for start in filter(None, map(document.tree.select_one, ("h1", "article", "body"))):
        item = start.closest("[itemtype]")
        while item:
            types.append((item.attr("itemtype") or "").rpartition("/")[2])
            item = item.parent.closest("[itemtype]") if item.parent else None
    return types


def _meta_contents(document: Document) -> defaultdict[str, list[str]]:
    """The contents of the <meta> elements, by their name or property."""
    contents = defaultdict(list)
    for meta in document.metas:
        if name := meta.attr("property") or meta.attr("name"):
            contents[name.lower()].append(meta.attr("content") or "")
    return contents


class Head:
    """`traits` are features of the whole page, and `clues` the codes of words that hint at its genre."""

    def __init__(self, document: Document) -> None:
        metas = _meta_contents(document)
        scripts = document.tree.select("script[type='application/ld+json']")
        schemas = " ".join([script.text[:_LONGEST_SCHEMA] for script in scripts])
        self.title = " ".join([document.title or "", *metas["og:title"]])[:600]
        summaries = metas["description"] + metas["og:description"]
        summary = " ".join(summaries + _SCHEMA_DESCRIPTION.findall(schemas))[:1500]

        declared = {
            *_SCHEMA_TYPE.findall(schemas),
            *_item_types(document),
            *(f"Og{name.title()}" for name in metas["og:type"]),
        }
        types = " ".join(sorted(declared))
        address = urlsplit(document.url)
        self.traits: dict[str, float] = {
            **{kind: bool(names.search(types)) for kind, names in _PAGE_TYPES.items()},
            "manual": bool(_MANUAL_GENERATOR.search(" ".join(metas["generator"]))),
            "depth": len([part for part in address.path.split("/") if part]),
            "slug": address.path.count("-"),
        }

        subdomains = " ".join(address.netloc.split(".")[:-2])
        texts = self.title, summary, f"{subdomains} {address.path[:200]}", types
        codes, owners = words_of([text.encode() for text in texts])
        self.long_summary_words = codes[(owners == _SUMMARY) & (codes >= LONG_WORD)]
        # Multiplying a code marks where the word was found.
        found = [codes[owners == _ADDRESS] * 5, codes[owners == _TYPES] * 7, codes[owners == _TITLE] * 9]
        self.clues = np.concatenate(found)
