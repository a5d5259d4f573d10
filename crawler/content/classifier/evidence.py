"""The first stage: what the words in and around each block say of it."""

from typing import Any, NamedTuple

import numpy as np

from crawler.content.classifier.boxes import Columns, Numbers, last_marked, shifted
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.words import Lexicon

GENRES = ("article", "documentation", "forum", "product", "collection", "listing", "service")


class WordWeights(NamedTuple):
    """A word has a weight for each genre of page: "comment" marks content in a forum, but not in news."""

    clues: Lexicon
    """How strongly a word speaks for the page being of a genre."""
    names: Lexicon
    """How strongly a word in a box's name speaks for the box being content."""
    text: Lexicon
    """The same for a word in a block's text."""
    near_names: Lexicon
    """The same for a word in the name of the block's own box, or of one just above."""
    headings: Lexicon
    """The same for a word in the heading above a block."""


def genre_chances(page: PageFeatures, clues: Lexicon) -> Numbers:
    rows, owners = clues.find(page.clues)
    odds = np.einsum("ij,i->j", clues.weights.take(rows, axis=0), page.clue_strengths[owners])
    chances = np.exp(odds - np.max(odds))
    return np.asarray(chances / chances.sum())


def text_strengths(page: PageFeatures) -> Numbers:
    """For each block, how much each of its words counts."""
    return np.asarray(2 / np.sqrt(page.word_counts + 2))


def outermost_names(page: PageFeatures, names: Lexicon) -> tuple[Numbers, Numbers]:
    """The known words of the boxes' names, as rows and boxes. A word counts once, at its outermost box.

    A wrapper of the whole page says nothing about any one block, so it is left out.
    """
    boxes, size = page.boxes, page.boxes.total(page.sizes)
    rows, owners = names.find(page.box_words)
    is_part = size[owners] < 0.95 * size[-1]
    rows, owners = rows[is_part].astype(np.int64), owners[is_part]
    # Each word gets a stretch of its own on one line, on which a box is inside another if it ends no later.
    offsets = rows * (len(page.sizes) + 1)
    order = ((offsets + boxes.starts[owners]) * boxes.count - owners).argsort()
    ends = (offsets + boxes.ends[owners])[order]
    outermost = order[ends > shifted(np.maximum.accumulate(ends), -1)]
    return rows[outermost], owners[outermost]


def near_names(page: PageFeatures, of_boxes: Any) -> Any:
    """For each block, the values of its own box and of the two above it, which count less."""
    around = page.around
    return (
        of_boxes[page.boxes.leaves] + 0.6 * of_boxes[around["parent"]] + 0.3 * of_boxes[around["grandparent"]]
    )


def heading_of(page: PageFeatures) -> Numbers:
    """For each block, the heading that it comes under."""
    return last_marked(page.columns["heading"])


def word_columns(page: PageFeatures, weights: WordWeights, genres: Numbers) -> Columns:
    """What the words in and around each block say of it."""
    boxes = page.boxes

    def totals(lexicon: Lexicon, found: tuple[Numbers, Numbers], count: int) -> Numbers:
        return np.bincount(found[1], lexicon.weigh(found[0], genres), count)

    of_box = totals(weights.names, outermost_names(page, weights.names), boxes.count)
    near = totals(weights.near_names, weights.near_names.find(page.box_words), boxes.count)
    text, heading = (
        totals(lexicon, lexicon.find(page.text_words), len(page.sizes)) * text_strengths(page)
        for lexicon in (weights.text, weights.headings)
    )
    names = boxes.sum_around(of_box)
    columns = {
        "names": names,
        "names below best": names - (names * (page.columns["prose"] > 40)).max(),
        "names above mean": names - np.average(names, weights=page.columns["prose"] + 1),
        "own name": of_box[boxes.leaves],
        "worst name": boxes.inherit(of_box, np.minimum)[boxes.leaves],
        "best name": boxes.inherit(of_box, np.maximum)[boxes.leaves],
        "words": text,
        "words -1": shifted(text, -1),
        "words +1": shifted(text, 1),
        "heading words": heading[heading_of(page)],
        "near names": near_names(page, near),
        "words above mean": text - np.average(text, weights=page.columns["prose"] + 1),
    }
    for genre, chance in zip(GENRES, genres, strict=True):
        columns[f"genre {genre}"] = np.full(len(text), chance)
    evidence = names + text + columns["heading words"] / 2 + columns["near names"] / 3
    columns["evidence"] = evidence
    columns["evidence above mean"] = evidence - np.average(evidence, weights=page.columns["prose"] + 1)
    mean_text = boxes.total(text * np.sqrt(page.sizes)) / boxes.total(np.sqrt(page.sizes))
    for place, box in page.around.items():
        columns[f"{place} name"] = of_box[box]
        columns[f"{place} words"] = mean_text[box]
        columns[f"{place} first words"] = text[boxes.starts[box]]
    return columns
