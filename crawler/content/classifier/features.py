"""A page as arrays: what the classifier knows of each block before it has judged any."""

import numpy as np

from crawler.content.classifier.boxes import Boxes, Columns, Numbers, last_marked
from crawler.content.classifier.head import Head
from crawler.content.classifier.markup import Links, Names, code_counts
from crawler.content.classifier.outline import HEADINGS, Outline
from crawler.content.classifier.words import Words, hashed, words_of
from crawler.content.document import Document

_KINDS = {
    "h1": ["h1"], "heading": HEADINGS, "major heading": HEADINGS[:2], "minor heading": HEADINGS[3:],
    "p": ["p"], "li": ["li", "ul"], "pre": ["pre"], "table": ["table"], "quote": ["blockquote", "note"],
    "term": ["dl", "details"], "figure": ["figure", "figcaption"], "control": ["button", "label"],
    "form": ["form", "search"], "nav": ["nav", "navigation"], "header": ["header", "banner"],
    "footer": ["footer", "contentinfo"], "aside": ["aside", "complementary"], "main": ["main"],
    "article": ["article"], "section": ["section"], "dialog": ["dialog", "alertdialog"],
    "noscript": ["noscript"],
}  # fmt: skip
"""Kinds of box, each with the tags and ARIA roles that make one."""
_KIND_BITS = {
    word: sum(1 << bit for bit, words in enumerate(_KINDS.values()) if word in words)
    for words in _KINDS.values()
    for word in words
}
_BYTES_READ = 160
"""Of each block. Its start says what kind of text it is."""
_COUNTED = ("size", "links", "major heading", "prose")
"""The features that are summed from the headline to each block."""
_BITS = 15
"""Of a word's place in a hash table. A small table is much quicker to fill."""


def _marks(places: Numbers) -> Numbers:
    """A hash table that is true at these places."""
    table = np.zeros(2**_BITS, bool)
    table[places] = True
    return table


class PageFeatures:
    """`columns` has a number for each block under each name, and `traits` one for the whole page.

    The words are for the model to weigh.
    """

    def __init__(self, outline: Outline, document: Document) -> None:
        self.texts = outline.texts
        encoded = list(map(str.encode, self.texts))
        # In bytes, so that a Chinese character counts for more than a Latin letter.
        self.sizes: Numbers = np.fromiter(map(len, encoded), np.float64, len(encoded))
        self.boxes = Boxes(outline)
        self.box_sizes = self.boxes.total(self.sizes)
        self.names = Names(outline)
        self.links = Links(outline)
        words = words_of([text[:_BYTES_READ] for text in encoded])
        pairs = words.pairs()
        self.word_counts = np.bincount(words.owners, minlength=len(encoded))
        self.text_words = words.joined(pairs.only(pairs.openings(8)))

        self.columns: Columns = {}
        head = Head(document)
        self._describe_text(outline)
        self._describe_topic(words, head)
        self._describe_repeats(pairs)
        self._describe_kinds()
        self._describe_likeness()
        self._describe_boxes(outline)
        self._describe_place()
        self._describe_page(words, head)

    def _describe_text(self, outline: Outline) -> None:
        columns = self.columns
        columns["size"] = self.sizes
        columns["link share"] = self.links.shares
        columns["links"] = self.links.counts
        columns["link within page"] = self.links.blocks_with("[href^='#']")
        columns["code"] = code_counts(outline)
        columns["items"] = np.ones(len(self.sizes))
        columns["items"][list(outline.item_counts)] = list(outline.item_counts.values())
        columns["prose"] = (self.sizes * (1 - columns["link share"]) - 40 * columns["items"]).clip(0, 1500)

    def _describe_topic(self, words: Words, head: Head) -> None:
        """How much each block has in common with the page's title and summary."""
        title, count = head.title, len(self.texts)
        is_in_title = np.fromiter((text in title for text in self.texts), bool, count)
        self.columns["in title"] = is_in_title * self.sizes / (len(title) + 1)
        is_in_summary = _marks(hashed(head.long_summary_words, _BITS))[hashed(words.codes, _BITS)]
        self.columns["summary words"] = np.bincount(words.owners, is_in_summary, count) / (
            self.word_counts + 1
        )

    def _describe_repeats(self, pairs: Words) -> None:
        """Whether other blocks have the same text as each, or some of the same pairs of words."""
        columns, count = self.columns, len(self.texts)
        seen: dict[str, int] = {}
        firsts = np.array([seen.setdefault(text, place) for place, text in enumerate(self.texts)])
        columns["copies"] = np.bincount(firsts)[firsts]
        columns["since first copy"] = np.arange(count) - firsts

        places, owners = hashed(pairs.codes, _BITS), pairs.owners.astype(np.int32)
        first_owner = np.full(2**_BITS, count, np.int32)
        np.minimum.at(first_owner, places, owners)
        is_repeat = first_owner.take(places) < owners
        is_said_twice = _marks(places[is_repeat]).take(places)
        for name, is_said in ("said before", is_repeat), ("said elsewhere", is_said_twice):
            columns[name] = np.bincount(pairs.owners, is_said, count) / np.maximum(self.word_counts, 1)

    def _describe_kinds(self) -> None:
        """Which kinds of box each block is in."""
        boxes, names = self.boxes, self.names
        bits = [_KIND_BITS.get(name[0], 0) | _KIND_BITS.get(name[1] or "", 0) for name in names.distinct]
        own = boxes.combined(np.array(bits)[names.of_parts], np.bitwise_or)
        self.is_whole = own & (_KIND_BITS["blockquote"] | _KIND_BITS["table"]) > 0
        """For each box, whether it must not be cut."""
        self.is_landmark = own & (_KIND_BITS["main"] | _KIND_BITS["article"]) > 0
        inherited = boxes.inherit(own, np.bitwise_or)[boxes.leaves]
        self.columns.update(zip(_KINDS, (inherited >> np.arange(len(_KINDS))[:, None]) & 1, strict=True))
        self.heading_over = last_marked(self.columns["heading"])
        """For each block, the heading that it comes under."""

    def _describe_likeness(self) -> None:
        """How many other boxes have the same markup as each, as the posts of a thread do."""
        boxes, columns, names = self.boxes, self.columns, self.names
        # Ids and numbered classes differ between the posts, but their words do not.
        sums = np.bincount(names.words.owners, names.words.codes % 1_000_003).astype(np.int64)
        styles = boxes.combined(sums[names.of_parts], np.maximum)
        pairs = styles * 2**30 + styles[boxes.parents]
        box_groups = np.sort(pairs).searchsorted(pairs)
        self.box_likes = np.bincount(box_groups)[box_groups]
        self.groups = box_groups[boxes.leaves]
        """Blocks with the same number have the same markup, and so do their parents."""
        is_compound = boxes.ends - boxes.starts > 2
        columns["likes"] = self.box_likes[boxes.leaves]
        columns["most likes"] = boxes.inherit(self.box_likes * is_compound, np.maximum)[boxes.leaves]
        prose = np.bincount(self.groups, columns["prose"])
        columns["group prose share"] = prose[self.groups] / (prose.sum() + 1)

    def _describe_boxes(self, outline: Outline) -> None:
        boxes, columns, size = self.boxes, self.columns, self.box_sizes
        places = np.arange(len(self.sizes))
        prose = boxes.total(columns["prose"])
        self._prose_shares = (prose + size / 100) / (prose[-1] + size[-1] / 100)
        blocks = boxes.ends - boxes.starts
        pictures = np.bincount([each.next_block for each in outline.gaps], minlength=len(places) + 1)
        columns["after picture"] = pictures[:-1]
        of_box = {
            "size": size,
            "blocks": blocks,
            "prose share": self._prose_shares,
            "link share": boxes.total(self.sizes * columns["link share"]) / size,
            "pictures": boxes.total(pictures[:-1]) / blocks,
            "likes": self.box_likes,
        }
        parent = boxes.parents[boxes.leaves]
        self.around = {
            "parent": parent,
            "grandparent": boxes.parents[parent],
            "region": boxes.highest(self._prose_shares < 0.4)[boxes.leaves],
        }
        """Three boxes around each block. Its region is the largest that has little of the page's prose."""
        for place, box in self.around.items():
            for name, values in of_box.items():
                columns[f"{place} {name}"] = values[box]
            columns[f"{place} before"] = places - boxes.starts[box]
            columns[f"{place} after"] = boxes.ends[box] - places
        columns["fork prose share"] = self._prose_shares[boxes.parents[self.around["region"]]]

    def _describe_place(self) -> None:
        """Where each block is, seen from the headline and from the trunk.

        The trunk is the box whose own paragraphs, and less so its children's, hold the most prose.
        """
        boxes, columns, places = self.boxes, self.columns, np.arange(len(self.sizes))
        held: Numbers = np.bincount(self.around["parent"], columns["prose"], boxes.count)
        self._trunk = int((held + np.bincount(boxes.parents, held, boxes.count) / 2).argmax())
        columns["from trunk"] = boxes.distance(self._trunk)
        columns["levels to trunk"] = boxes.levels_to(self._trunk)

        in_title = columns["in title"] * (1 - 0.8 * columns["link share"])  # a link is often the site's name
        if in_title @ (columns["h1"] * columns["main"]):  # then so is the rest of the title, outside <main>
            in_title *= columns["main"]
        as_h1 = columns["h1"] * (0.3 + in_title + columns["main"] * 0.8)
        self.headline = int((as_h1 + in_title * 0.8).argmax())
        """The block that is most like a headline."""
        columns["from headline"] = places - self.headline
        columns["levels to headline"] = boxes.levels_to(boxes.leaves[self.headline])
        counted = np.array([columns[name] for name in _COUNTED])
        before = counted.cumsum(axis=1) - counted
        since_headline = before - before[:, self.headline, None]
        columns.update(zip([f"{name} since headline" for name in _COUNTED], since_headline, strict=True))
        all_prose = columns["prose"].sum() + 1
        columns["prose since headline"] /= all_prose
        columns["prose before"] = before[_COUNTED.index("prose")] / all_prose
        columns["position"] = places / len(places)
        depth = boxes.depths[boxes.leaves]
        columns["depth below trunk"] = depth - depth[boxes.starts[self._trunk]]

    def _describe_page(self, words: Words, head: Head) -> None:
        columns, size = self.columns, self.box_sizes[-1]
        prose = columns["prose"].sum()
        self.traits: dict[str, float] = head.traits | {
            "blocks": len(self.sizes),
            "prose": prose,
            "prose share": prose / size,
            "trunk prose share": self._prose_shares[self._trunk],
            "code": columns["code"].sum(),
            "in main": self.sizes @ columns["main"] / size,
            "in article": self.sizes @ columns["article"] / size,
        }
        labels = words.only((self.word_counts < 6).take(words.owners))
        clues = [self.names.words.codes, labels.codes * 3, head.clues]  # multiplying marks a code's source
        self.clues = Words(np.concatenate(clues), np.arange(len(clues)).repeat(list(map(len, clues))))
        """Words that hint at the page's genre, from three sources."""
