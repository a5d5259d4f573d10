"""A page as arrays: what the classifier knows of each block before it has judged any."""

import re
from collections import Counter
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from crawler.content.classifier.boxes import Boxes, Numbers, running_total, shifted
from crawler.content.classifier.outline import HEADINGS, Outline
from crawler.content.classifier.words import LONG_WORD, Words, words_of, words_of_names
from crawler.content.document import Document

_KINDS = {
    "h1": ["h1"], "heading": HEADINGS, "minor heading": HEADINGS[3:], "p": ["p"], "li": ["li"],
    "pre": ["pre"], "table": ["table"], "quote": ["blockquote", "note"], "term": ["dl", "details"],
    "figure": ["figure", "figcaption"], "control": ["button", "label"], "form": ["form", "search"],
    "nav": ["nav", "navigation"], "header": ["header", "banner"], "footer": ["footer", "contentinfo"],
    "aside": ["aside", "complementary"], "main": ["main"], "article": ["article"], "section": ["section"],
    "dialog": ["dialog", "alertdialog"], "noscript": ["noscript"],
}  # fmt: skip
"""Kinds of box, each with the tags and ARIA roles that make one."""
_KIND_BITS = {
    word: sum(1 << bit for bit, words in enumerate(_KINDS.values()) if word in words)
    for words in _KINDS.values()
    for word in words
}
_PAGE_TYPES = {
    "article": ("Article", "Posting"), "news": ("NewsArticle",), "product": ("Product",),
    "thread": ("Forum", "QAPage"), "listing": ("CollectionPage", "ItemList"),
}  # fmt: skip
_MANUAL_GENERATOR = re.compile(
    "sphinx|docutils|docbook|mkdocs|docusaurus|vitepress|vuepress|starlight|doxygen|javadoc|rustdoc|mdbook"
    "|makeinfo|texi2|asciidoctor|antora|gitbook|docfx|pdoc|exdoc|mintlify",
    re.IGNORECASE,
)
_NUMBERING = "0123456789. \u200b"
_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)')
_CHARACTER_KINDS = (b" ", b"0123456789", bytes(range(65, 91)), b",;", b".!?", b"|/:()[]")
_CHARACTER_KIND = bytes(
    next((kind for kind, members in enumerate(_CHARACTER_KINDS, 1) if byte in members), 0)
    for byte in range(256)
)
_ENDINGS = {**dict.fromkeys("…>»→›", 1), **dict.fromkeys(":：", 2), "?": 3, "!": 4, '"': 5, "”": 5}
_ENDINGS |= dict.fromkeys(".。।", 6)


def _distinct(codes: Numbers) -> Numbers:
    codes = np.sort(codes)
    return np.concatenate([codes[:1], codes[1:][codes[1:] != codes[:-1]]])


class PageFeatures:
    """`columns` has a number for each block under each name. The words are for the model to weigh."""

    def __init__(self, outline: Outline, document: Document) -> None:
        texts = [block.text for block in outline.blocks]
        encoded = [text.encode() for text in texts]
        # In bytes, so that a Chinese character counts for more than a Latin letter.
        self.sizes: Numbers = np.array(list(map(len, encoded)), np.float64)
        self.boxes = Boxes(outline)
        self.columns: dict[str, Numbers] = {}
        words = words_of([text[:1000] for text in encoded])
        self.word_counts = np.bincount(words.owners, minlength=len(texts))
        self.text_words = words.with_pairs(first=8)

        names: dict[tuple[str, str], int] = {}
        self._label_names = np.array([names.setdefault(label[1:], len(names)) for label in outline.labels])
        self._label_boxes = np.array([label.box for label in outline.labels])
        self._name_words = words_of_names([f"tag{tag} {name}" for tag, name in names]).with_pairs(first=20)
        self.box_words = self._name_words.spread(self._label_names, self._label_boxes)
        """The words in each box's names."""

        self._describe_text(texts, b"".join(encoded))
        self._describe_links(outline)
        self._describe_topic(texts, words, document)
        self._describe_kinds(list(names))
        self._find_links_to_headings(texts)
        self._describe_boxes(outline)
        self._describe_neighbours()
        self._describe_page(document)

    def _describe_text(self, texts: list[str], joined: bytes) -> None:
        columns, sizes = self.columns, self.sizes
        columns["size"] = sizes
        kinds = np.frombuffer(joined.translate(_CHARACTER_KIND), np.uint8)
        offsets = running_total(sizes)[:-1].astype(np.intp)
        for kind, name in enumerate(("spaces", "digits", "capitals", "commas", "stops", "signs"), 1):
            columns[name] = np.add.reduceat(kinds == kind, offsets, dtype=np.int32) / sizes
        columns["ending"] = np.array([1 if t.endswith("...") else _ENDINGS.get(t[-1], 0) for t in texts])

        copies = Counter(texts)
        first = {text: index for index, text in reversed(list(enumerate(texts)))}
        columns["copies"] = np.array([copies[text] for text in texts])
        columns["since first copy"] = np.arange(len(texts)) - np.array([first[text] for text in texts])

    def _describe_topic(self, texts: list[str], words: Words, document: Document) -> None:
        """How much each block has in common with the page's title and summary, and with its other prose."""
        columns, sizes = self.columns, self.sizes
        title = " ".join([document.title or "", *document.meta("property", "og:title")])[:600]
        summary = " ".join(document.meta("name", "description") + document.meta("property", "og:description"))
        summary = summary[:1000]
        columns["in title"] = np.array([text in title for text in texts]) * sizes / (len(title) + 1)
        columns["in summary"] = np.array([text[:40] in summary for text in texts]) * (sizes > 30)
        is_long = words.codes >= LONG_WORD
        distinct, word = np.unique(words.codes[is_long], return_inverse=True)
        owners = words.owners[is_long]
        count = np.bincount(owners, minlength=len(texts)) + 1
        topic = words_of([title.encode(), summary.encode()])
        for owner, name in enumerate(("title words", "summary words")):
            is_named = np.isin(distinct, topic.codes[topic.owners == owner], kind="sort")
            columns[name] = np.bincount(owners, is_named[word], len(texts)) / count
        uses = np.bincount(word, columns["prose"][owners] > 0)[word] - (columns["prose"][owners] > 0)
        columns["shared words"] = np.bincount(owners, np.log1p(uses), len(texts)) / count
        self._title_codes = topic.codes[topic.owners == 0]

    def _describe_links(self, outline: Outline) -> None:
        _, _, shares, counts, within_page, code = zip(*outline.blocks, strict=True)
        columns = self.columns
        columns["link share"] = np.array(shares)
        columns["code"] = np.array(code)
        columns["links"] = np.array(counts)
        columns["link within page"] = np.array(within_page)
        columns["prose"] = np.clip(self.sizes * (1 - columns["link share"]) - 40, 0, 1500)

    def _describe_kinds(self, names: list[tuple[str, str]]) -> None:
        """Which kinds of box each block is in, and how like the other blocks its markup is."""
        boxes, columns = self.boxes, self.columns
        roles = [name.partition(" ")[0] for _, name in names]
        bits = np.array([_KIND_BITS.get(tag, 0) for tag, _ in names])
        bits |= np.array([_KIND_BITS.get(role, 0) for role in roles])
        own = np.zeros(boxes.count, np.int64)
        np.bitwise_or.at(own, self._label_boxes, bits[self._label_names])
        self.is_whole = own & (_KIND_BITS["blockquote"] | _KIND_BITS["table"]) > 0
        """For each box, whether it must not be cut."""
        self.is_landmark = own & (_KIND_BITS["main"] | _KIND_BITS["article"]) > 0
        inherited = boxes.inherit(own, np.bitwise_or)[boxes.leaves]
        for bit, kind in enumerate(_KINDS):
            columns[kind] = (inherited >> bit) & 1

        # Ids and numbered classes differ between the posts of a thread, but their words do not.
        sums = np.bincount(self._name_words.owners, self._name_words.codes % 1_000_003)
        styles, style_of_name = np.unique(sums, return_inverse=True)
        self.box_styles: NDArray[np.int64] = np.zeros(boxes.count, np.int64)
        np.maximum.at(self.box_styles, self._label_boxes, style_of_name[self._label_names] + 1)
        pairs = self.box_styles * (len(styles) + 1) + self.box_styles[boxes.parents]
        _, box_groups, alike = np.unique(pairs, return_inverse=True, return_counts=True)
        self.box_likes = alike[box_groups]
        self.groups = box_groups[boxes.leaves]
        """Blocks with the same number have the same markup, and so do their parents."""

    def _find_links_to_headings(self, texts: list[str]) -> None:
        columns = self.columns
        headings = {texts[block].strip(_NUMBERING) for block in np.flatnonzero(columns["heading"])}
        self.is_link_to_heading = (
            columns["link within page"] & (columns["link share"] > 0.7) & (columns["heading"] == 0)
        )
        for block in np.flatnonzero(self.is_link_to_heading):
            self.is_link_to_heading[block] = texts[block].strip(_NUMBERING) in headings

    def _describe_boxes(self, outline: Outline) -> None:
        boxes, columns = self.boxes, self.columns
        prose, size = boxes.total(columns["prose"]), boxes.total(self.sizes)
        prose_share = (prose + size / 100) / (prose[-1] + size[-1] / 100)
        blocks = boxes.ends - boxes.starts
        pictures = np.bincount([each.next_block for each in outline.pictures], minlength=len(self.sizes) + 1)
        columns["after picture"] = pictures[:-1]
        of_box = {
            "size": size,
            "blocks": blocks,
            "block size": size / blocks,
            "prose share": prose_share,
            "link share": boxes.total(self.sizes * columns["link share"]) / size,
            "headings": boxes.total(columns["heading"]) / blocks,
            "pictures": boxes.total(pictures[:-1]) / blocks,
            "title words": boxes.total(self.sizes * columns["title words"]) / size,
            "digits": boxes.total(self.sizes * columns["digits"]) / size,
            "likes": self.box_likes,
        }
        parent = boxes.parents[boxes.leaves]
        self.around = {
            "parent": parent,
            "grandparent": boxes.parents[parent],
            "region": boxes.highest(prose_share < 0.4)[boxes.leaves],
        }
        """Three boxes around each block. Its region is the largest that has little of the page's prose."""
        for place, box in self.around.items():
            for name, values in of_box.items():
                columns[f"{place} {name}"] = values[box]
            columns[f"{place} before"] = np.arange(len(box)) - boxes.starts[box]
            columns[f"{place} after"] = boxes.ends[box] - np.arange(len(box))
        columns["likes"] = self.box_likes[boxes.leaves]
        columns["most likes"] = boxes.inherit(self.box_likes * (blocks > 2), np.maximum)[boxes.leaves]
        columns["group prose share"] = np.bincount(self.groups, columns["prose"])[self.groups] / (
            prose[-1] + 1
        )
        columns["fork prose share"] = prose_share[boxes.parents[self.around["region"]]]

        # The trunk is the box whose own paragraphs, and less so its children's, hold the most prose.
        held: Numbers = np.bincount(parent, columns["prose"], boxes.count)
        held = held + np.bincount(boxes.parents, held, boxes.count) / 2
        trunk = int(held.argmax())
        columns["from trunk"] = boxes.distance(trunk)
        columns["levels to trunk"] = boxes.levels_to(trunk)
        columns["trunk prose share"] = np.full(len(parent), prose_share[trunk])
        as_h1 = columns["h1"] * (0.3 + columns["in title"] + columns["main"] * 0.8)
        headline = int((as_h1 + columns["in title"] * 0.8).argmax())
        self.headline = headline
        """The block that is most like a headline."""
        columns["from headline"] = np.arange(len(parent)) - headline
        columns["levels to headline"] = boxes.levels_to(boxes.leaves[headline])
        before = running_total(columns["prose"])[:-1] / (prose[-1] + 1)
        columns["prose before"] = before
        columns["prose since headline"] = before - before[headline]
        columns["position"] = np.arange(len(parent)) / len(parent)

    def _describe_neighbours(self) -> None:
        for name in "size", "link share", "heading":
            for step in -1, 1:
                self.columns[f"{name} {step:+}"] = shifted(self.columns[name], step)

    def _describe_page(self, document: Document) -> None:
        columns, tree = self.columns, document.tree
        scripts = tree.select("script[type='application/ld+json']")
        types = " ".join({name for script in scripts for name in _SCHEMA_TYPE.findall(script.text)})
        types += " " + " ".join(
            {(item.attr("itemtype") or "").rpartition("/")[2] for item in tree.select("[itemtype]")}
        )
        types += " Og".join(["", *map(str.title, document.meta("property", "og:type"))])
        page: dict[str, float] = {
            kind: any(name in types for name in names) for kind, names in _PAGE_TYPES.items()
        }
        page["blocks"] = len(self.sizes)
        page["prose"] = columns["prose"].sum()
        page["prose share"] = page["prose"] / self.sizes.sum()
        page["code"] = columns["code"].sum()
        page["manual"] = bool(_MANUAL_GENERATOR.search(" ".join(document.meta("name", "generator"))))
        page["in main"] = self.sizes @ columns["main"] / self.sizes.sum()
        page["in article"] = self.sizes @ columns["article"] / self.sizes.sum()
        address = urlsplit(document.url)
        page["depth"] = len([part for part in address.path.split("/") if part])
        page["slug"] = address.path.count("-")
        # Multiplying a code marks where the word was found.
        subdomains = " ".join(address.netloc.split(".")[:-2])
        in_address = words_of_names([f"{subdomains} {address.path[:200]}"]).codes
        in_markup = self._name_words.codes
        in_short_texts = self.text_words.codes[self.word_counts[self.text_words.owners] < 8] * 3
        in_head = [in_address * 5, words_of([types.encode()]).codes * 7, self._title_codes * 9]
        clues = [_distinct(codes) for codes in (in_markup, in_short_texts, np.concatenate(in_head))]
        counts = np.array(list(map(len, clues)))
        self.clues = Words(np.concatenate(clues), np.arange(len(clues)).repeat(counts))
        """Three sets of words that hint at the page's genre."""
        self.clue_strengths = 1 / np.sqrt(counts + 10)
        for name, value in page.items():
            columns[f"page {name}"] = np.full(len(self.sizes), value)
