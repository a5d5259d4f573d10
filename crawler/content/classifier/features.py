"""A page as arrays: what the classifier knows of each block before it has judged any."""

import numpy as np

from crawler.content.classifier.boxes import Boxes, Columns, Numbers, last_marked, running_total
from crawler.content.classifier.head import Head
from crawler.content.classifier.outline import HEADINGS, INNER, Name, Outline
from crawler.content.classifier.words import LONG_WORD, Words, hashed, words_of, words_of_names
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
_FOOTER_WORDS = words_of([b"footer printfooter noprint copyright"]).codes
_PAGER_WORDS = words_of([b"relnext relprev relup"]).codes
_LONGEST_NAME = 130
_BYTES_READ = 240
"""Of each block. Its start says what kind of text it is."""
_NUMBERING = "0123456789. \u200b"
_CHARACTER_KINDS = (b" ", b"0123456789", bytes(range(65, 91)), b",;", b".!?", b"|/:()[]")
_CHARACTER_KIND = bytes(
    next((kind for kind, members in enumerate(_CHARACTER_KINDS, 1) if byte in members), 0)
    for byte in range(256)
)
_ENDINGS = {
    sign: ending for ending, signs in enumerate(("…>»→›", ":：", "?", '.。।!"”'), 1) for sign in signs
}


def _spelled(name: Name) -> str:
    tag, role, purpose, identifier, classes = name
    return f"tag{tag} {role or ''} {purpose or ''} {identifier or ''} {classes or ''}"[:_LONGEST_NAME]


def _marks(places: Numbers, bits: int) -> Numbers:
    """A hash table that is true at these places."""
    table = np.zeros(2**bits, bool)
    table[places] = True
    return table


class PageFeatures:
    """`columns` has a number for each block under each name, and `traits` one for the whole page.

    The words are for the model to weigh.
    """

    def __init__(self, outline: Outline, document: Document) -> None:
        texts = [block.text for block in outline.blocks]
        encoded = [text.encode() for text in texts]
        # In bytes, so that a Chinese character counts for more than a Latin letter.
        self.sizes: Numbers = np.array(list(map(len, encoded)), np.float64)
        self.boxes = Boxes(outline)
        self.box_sizes = self.boxes.total(self.sizes)
        self.columns: Columns = {}
        openings = [text[:_BYTES_READ] for text in encoded]
        words = words_of(openings)
        self.word_counts = np.bincount(words.owners, minlength=len(texts))
        self.text_words = words.with_pairs(first=8)

        names: dict[Name, int] = {}
        self._name_numbers = np.array([names.setdefault(name, len(names)) for name in outline.names])
        self._named_boxes = np.array(outline.named_boxes)
        self._name_words = words_of_names(list(map(_spelled, names))).with_pairs(first=20)
        self.box_words = self._name_words.spread(self._name_numbers, self._named_boxes)
        """The words in each box's names."""

        head = Head(document, outline.root)
        self._describe_text(texts, b"".join(openings))
        self._describe_links(outline)
        self._describe_topic(texts, words, head)
        self._describe_kinds(list(names))
        self._describe_likeness(list(names))
        self._find_links_to_headings(texts)
        self._find_small_print()
        self._describe_boxes(outline)
        self._describe_place()
        self._describe_page(head)

    def _describe_text(self, texts: list[str], joined: bytes) -> None:
        columns, sizes = self.columns, self.sizes
        columns["size"] = sizes
        kinds = np.frombuffer(joined.translate(_CHARACTER_KIND), np.uint8)
        read, width = np.minimum(sizes, _BYTES_READ).astype(np.intp), len(_CHARACTER_KINDS) + 1
        counts = np.bincount(
            (np.arange(len(texts)) * width).repeat(read) + kinds, minlength=len(texts) * width
        )
        names = "spaces", "digits", "capitals", "commas", "stops", "signs"
        columns.update(zip(names, counts.reshape(-1, width).T[1:] / read, strict=True))
        endings = np.array([1 if text.endswith("...") else _ENDINGS.get(text[-1], 0) for text in texts])
        for ending, name in enumerate(("trails off", "introduces", "asks", "is a sentence"), 1):
            columns[name] = endings == ending

        seen: dict[str, int] = {}
        firsts = np.array([seen.setdefault(text, place) for place, text in enumerate(texts)])
        columns["copies"] = np.bincount(firsts)[firsts]
        columns["since first copy"] = np.arange(len(texts)) - firsts

    def _describe_topic(self, texts: list[str], words: Words, head: Head) -> None:
        """How much each block has in common with the page's title and summary, and with its other prose."""
        columns, count = self.columns, len(texts)
        title = head.title
        columns["in title"] = np.array([text in title for text in texts]) * self.sizes / (len(title) + 1)

        bits = min(len(words.codes).bit_length() + 4, 16)  # a small table is much quicker to fill
        is_long = words.codes >= LONG_WORD
        places, owners = hashed(words.codes[is_long], bits), words.owners[is_long]
        long_words = np.bincount(owners, minlength=count) + 1
        for name, named in ("title words", head.title_codes), ("summary words", head.summary_words.codes):
            is_named = _marks(hashed(named, bits), bits)[places]
            columns[name] = np.bincount(owners, is_named, count) / long_words
        in_prose = (columns["prose"] > 0)[owners]
        uses = np.bincount(places[in_prose], minlength=2**bits)[places] - in_prose
        columns["shared words"] = np.bincount(owners, np.log1p(uses, dtype=np.float32), count) / long_words

        pairs = words.pairs()
        places, pair_counts = hashed(pairs.codes, bits), np.maximum(self.word_counts, 1)
        in_summary = _marks(hashed(head.summary_words.pairs().codes, bits), bits)[places]
        columns["in summary"] = np.bincount(pairs.owners, in_summary, count) / pair_counts
        first_owner = np.full(2**bits, count, np.int32)
        np.minimum.at(first_owner, places, pairs.owners.astype(np.int32))
        is_repeat = first_owner[places] < pairs.owners
        columns["said before"] = np.bincount(pairs.owners, is_repeat, count) / pair_counts
        is_said_twice = _marks(places[is_repeat], bits)[places]
        columns["said elsewhere"] = np.bincount(pairs.owners, is_said_twice, count) / pair_counts

    def _describe_links(self, outline: Outline) -> None:
        _, _, shares, counts, within_page, code, items = zip(*outline.blocks, strict=True)
        columns = self.columns
        columns["link share"] = np.array(shares)
        columns["code"] = np.array(code)
        columns["links"] = np.array(counts)
        columns["link within page"] = np.array(within_page)
        columns["items"] = np.array(items)
        columns["prose"] = (self.sizes * (1 - columns["link share"]) - 40 * columns["items"]).clip(0, 1500)

    def _describe_kinds(self, names: list[Name]) -> None:
        """Which kinds of box each block is in."""
        boxes = self.boxes
        bits = np.array([_KIND_BITS.get(name[0], 0) | _KIND_BITS.get(name[1] or "", 0) for name in names])
        own = np.zeros(boxes.count, np.int64)
        np.bitwise_or.at(own, self._named_boxes, bits[self._name_numbers])
        self.is_whole = own & (_KIND_BITS["blockquote"] | _KIND_BITS["table"]) > 0
        """For each box, whether it must not be cut."""
        self.is_landmark = own & (_KIND_BITS["main"] | _KIND_BITS["article"]) > 0
        inherited = boxes.inherit(own, np.bitwise_or)[boxes.leaves]
        self.columns.update(zip(_KINDS, (inherited >> np.arange(len(_KINDS))[:, None]) & 1, strict=True))
        self.heading_over = last_marked(self.columns["heading"])
        """For each block, the heading that it comes under."""

    def _describe_likeness(self, names: list[Name]) -> None:
        """How many other boxes have the same markup as each, as the posts of a thread do."""
        boxes, columns = self.boxes, self.columns
        # Ids and numbered classes differ between the posts, but their words do not.
        sums = np.bincount(self._name_words.owners, self._name_words.codes % 1_000_003).astype(np.int64)
        sums *= [name[0] != INNER for name in names]
        styles = np.zeros(boxes.count, np.int64)
        np.maximum.at(styles, self._named_boxes, sums[self._name_numbers])
        pairs = styles * 2**30 + styles[boxes.parents]
        _, box_groups, alike = np.unique(pairs, return_inverse=True, return_counts=True)
        self.box_likes = alike[box_groups]
        self.groups = box_groups[boxes.leaves]
        """Blocks with the same number have the same markup, and so do their parents."""
        is_compound = boxes.ends - boxes.starts > 2
        columns["likes"] = self.box_likes[boxes.leaves]
        columns["most likes"] = boxes.inherit(self.box_likes * is_compound, np.maximum)[boxes.leaves]
        prose = np.bincount(self.groups, columns["prose"])
        columns["group prose share"] = prose[self.groups] / (prose.sum() + 1)

    def _find_links_to_headings(self, texts: list[str]) -> None:
        columns = self.columns
        headings = {texts[block].strip(_NUMBERING) for block in np.flatnonzero(columns["heading"])}
        self.is_link_to_heading = (
            columns["link within page"] & (columns["link share"] > 0.7) & (columns["heading"] == 0)
        )
        for block in np.flatnonzero(self.is_link_to_heading):
            self.is_link_to_heading[block] = texts[block].strip(_NUMBERING) in headings

    def _find_small_print(self) -> None:
        """Short boxes with no heading: a footer that is not repeated, or a bar of links to the next page."""
        boxes, columns = self.boxes, self.columns
        is_footer = self._boxes_named(_FOOTER_WORDS) & (self.box_likes == 1)
        is_pager = self._boxes_named(_PAGER_WORDS) & (boxes.total(columns["link share"]) > 0.25)
        is_pager[boxes.leaves] &= columns["li"] + columns["table"] == 0  # an entry of a list of chapters
        is_small = (self.box_sizes < 300) & (boxes.total(columns["heading"]) == 0)
        columns["small print"] = boxes.sum_around((is_footer | is_pager) & is_small) > 0

    def _boxes_named(self, wanted: Numbers) -> Numbers:
        codes, owners = self.box_words
        is_named = np.zeros(self.boxes.count, bool)
        is_named[owners[(codes == wanted[:, None]).any(axis=0)]] = True
        return is_named

    def _describe_boxes(self, outline: Outline) -> None:
        boxes, columns, size = self.boxes, self.columns, self.box_sizes
        places = np.arange(len(self.sizes))
        prose = boxes.total(columns["prose"])
        self._prose_shares = (prose + size / 100) / (prose[-1] + size[-1] / 100)
        blocks = boxes.ends - boxes.starts
        pictures = np.bincount([each.next_block for each in outline.pictures], minlength=len(places) + 1)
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
        as_h1 = columns["h1"] * (0.3 + in_title + columns["main"] * 0.8)
        self.headline = int((as_h1 + in_title * 0.8).argmax())
        """The block that is most like a headline."""
        columns["from headline"] = places - self.headline
        columns["levels to headline"] = boxes.levels_to(boxes.leaves[self.headline])
        for name in "size", "links", "major heading":
            before = running_total(columns[name])[:-1]
            columns[f"{name} since headline"] = before - before[self.headline]
        before = running_total(columns["prose"])[:-1] / (columns["prose"].sum() + 1)
        columns["prose before"] = before
        columns["prose since headline"] = before - before[self.headline]
        columns["position"] = places / len(places)
        depth = boxes.sum_around(np.ones(boxes.count))
        columns["depth below trunk"] = depth - depth[boxes.starts[self._trunk]]

    def _describe_page(self, head: Head) -> None:
        columns, size = self.columns, self.box_sizes[-1]
        prose = columns["prose"].sum()
        self.traits: dict[str, float] = head.traits | {
            "blocks": len(self.sizes),
            "prose": prose,
            "prose share": prose / size,
            "trunk prose share": self._prose_shares[self._trunk],
            "code": columns["code"].sum(),
            "in main": (self.sizes * columns["main"]).sum() / size,
            "in article": (self.sizes * columns["article"]).sum() / size,
        }
        # Multiplying a code marks where the word was found.
        in_short_texts = self.text_words.codes[(self.word_counts < 8)[self.text_words.owners]] * 3
        clues = [self._name_words.codes, in_short_texts, head.clues]
        self.clues = Words(np.concatenate(clues), np.arange(len(clues)).repeat(list(map(len, clues))))
        """Words that hint at the page's genre, from three sources."""
