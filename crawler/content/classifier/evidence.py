"""The first stage: what the words in and around each block say of it."""

from typing import Any, NamedTuple

import numpy as np

from crawler.content.classifier.boxes import Columns, Numbers, last_marked
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.words import Lexicon

GENRES = ("article", "documentation", "forum", "product", "collection", "listing", "service")


class WordWeights(NamedTuple):
    """A word has a weight for each genre of page: "comment" marks content in a forum, but not in news."""

    clues: Lexicon
    """How strongly a word speaks for the page being of a genre."""
    names: Lexicon
    """How strongly a word in a box's name speaks for content: anywhere in the box, and just inside it."""
    text: Lexicon
    """How strongly a word speaks for content: in the block that has it, and under a heading that has it."""


def known_clues(page: PageFeatures, clues: Lexicon) -> tuple[Numbers, Numbers]:
    """The rows of the page's clues, each once, and how much each counts: less, the more its source has."""
    rows, sources = clues.find(page.clues)
    source_of = np.zeros(len(clues.codes), np.uint8)
    source_of[rows] = sources + 1
    rows = np.flatnonzero(source_of > 0)
    sources = source_of[rows]
    return rows, 1 / np.sqrt(np.bincount(sources) + 10, dtype=np.float32)[sources]


def genre_chances(page: PageFeatures, clues: Lexicon) -> Numbers:
    rows, strengths = known_clues(page, clues)
    odds = np.einsum("wg,w->g", clues.weights.take(rows, axis=0), strengths)
    chances = np.exp(odds - np.max(odds))
    return np.asarray(chances / chances.sum())


def text_strengths(page: PageFeatures) -> Numbers:
    """For each block, how much each of its words counts."""
    return np.asarray(2 / np.sqrt(page.word_counts + 2))


def is_part_of_page(page: PageFeatures) -> Numbers:
    """For each box, whether its names count. A wrapper of the whole page says nothing about any one block."""
    return np.asarray(page.box_sizes < 0.95 * page.box_sizes[-1])


def near_names(page: PageFeatures, of_boxes: Any) -> Any:
    """For each block, the values of its own box and of the two above it, which count less."""
    around = page.around
    return (
        of_boxes[page.boxes.leaves] + 0.6 * of_boxes[around["parent"]] + 0.3 * of_boxes[around["grandparent"]]
    )


def word_columns(page: PageFeatures, weights: WordWeights, genres: Numbers) -> Columns:
    """What the words in and around each block say of it."""
    columns = _name_columns(page, weights.names, genres) | _text_columns(page, weights.text, genres)
    columns["evidence"] = (
        columns["names"] + columns["words"] + columns["heading words"] / 2 + columns["near names"] / 3
    )
    prose = page.columns["prose"] + 1
    prose /= prose.sum()
    for name in "names", "words", "evidence":
        columns[f"{name} above mean"] = columns[name] - columns[name] @ prose
    return columns


def _name_columns(page: PageFeatures, lexicon: Lexicon, genres: Numbers) -> Columns:
    boxes = page.boxes
    rows, owners = lexicon.find(page.names.words)
    of_names = (np.bincount(owners, each, len(page.names.distinct)) for each in lexicon.weigh(rows, genres))
    anywhere, just_inside = (boxes.combined(each[page.names.of_parts], np.add) for each in of_names)
    of_box = anywhere * is_part_of_page(page)
    names = boxes.sum_around(of_box)
    return {
        "names": names,
        "names below best": names - (names * (page.columns["prose"] > 40)).max(),
        "own name": of_box[boxes.leaves],
        "worst name": boxes.inherit(of_box, np.minimum)[boxes.leaves],
        "near names": near_names(page, just_inside),
        **{f"{place} name": of_box[box] for place, box in page.around.items()},
    }


def _text_columns(page: PageFeatures, lexicon: Lexicon, genres: Numbers) -> Columns:
    rows, owners = lexicon.find(page.text_words)
    count, strengths = len(page.sizes), text_strengths(page)
    text, as_heading = (np.bincount(owners, each, count) * strengths for each in lexicon.weigh(rows, genres))
    is_later_heading = page.columns["heading"] * (page.columns["from headline"] > 0)
    return {
        "words": text,
        "heading words": as_heading[page.heading_over],
        "major heading words": as_heading[last_marked(page.columns["major heading"])],
        "worst heading so far": np.minimum.accumulate(as_heading * is_later_heading),
        **{f"{place} first words": text[page.boxes.starts[box]] for place, box in page.around.items()},
    }
