"""What a page says of itself outside its body: its address, title, summary and declared types."""

import re
from urllib.parse import urlsplit

import numpy as np
from turbohtml import Element

from crawler.content.classifier.words import Words, words_of
from crawler.content.document import Document

_PAGE_TYPES = {
    "article": ("Article", "Posting"), "news": ("NewsArticle",), "product": ("Product",),
    "thread": ("Forum", "QAPage"), "listing": ("CollectionPage", "ItemList"),
}  # fmt: skip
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


def _typed_elements(document: Document, body: Element) -> list[Element]:
    """Those that may declare a type in microdata."""
    return [*filter(None, [document.tree.root, body]), *body.select("[itemtype]")]


class Head:
    """`traits` are features of the whole page, and `clues` the codes of words that hint at its genre."""

    def __init__(self, document: Document, body: Element) -> None:
        scripts = document.tree.select("script[type='application/ld+json']")
        schemas = " ".join([script.text[:_LONGEST_SCHEMA] for script in scripts])
        self.title = " ".join([document.title or "", *document.meta("property", "og:title")])[:600]
        summaries = document.meta("name", "description") + document.meta("property", "og:description")
        summary = " ".join(summaries + _SCHEMA_DESCRIPTION.findall(schemas))[:3000]

        declared = {
            *_SCHEMA_TYPE.findall(schemas),
            *((item.attr("itemtype") or "").rpartition("/")[2] for item in _typed_elements(document, body)),
            *(f"Og{name.title()}" for name in document.meta("property", "og:type")),
        }
        types = " ".join(sorted(declared))
        address = urlsplit(document.url)
        self.traits: dict[str, float] = {
            **{kind: any(name in types for name in names) for kind, names in _PAGE_TYPES.items()},
            "manual": bool(_MANUAL_GENERATOR.search(" ".join(document.meta("name", "generator")))),
            "depth": len([part for part in address.path.split("/") if part]),
            "slug": address.path.count("-"),
        }

        subdomains = " ".join(address.netloc.split(".")[:-2])
        texts = self.title, summary, f"{subdomains} {address.path[:200]}", types
        codes, owners = words_of([text.encode() for text in texts])
        self.title_codes = codes[owners == _TITLE]
        self.summary_words = Words(codes[owners == _SUMMARY], owners[owners == _SUMMARY])
        # Multiplying a code marks where the word was found.
        found = [codes[owners == _ADDRESS] * 5, codes[owners == _TYPES] * 7, self.title_codes * 9]
        self.clues = np.concatenate(found)
