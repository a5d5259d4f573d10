"""The tables that the two forests read: a row for each feature and a column for each block."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from crawler.content.classifier.boxes import Numbers, running_total, shifted
from crawler.content.classifier.features import PageFeatures

Columns = dict[str, Numbers]


class WordWeights(NamedTuple):
    """How strongly each word speaks for content, in the markup's names and in a block's opening."""

    names: dict[str, float]
    text: dict[str, float]


def table(columns: Columns) -> Numbers:
    return np.array(list(columns.values()), np.float32)


def name_strengths(page: PageFeatures) -> Numbers:
    """For each label, how much its words count. A wrapper of the whole page says nothing about one block."""
    size = page.boxes.total(page.sizes)
    return np.where(size[page.label_boxes] < 0.95 * size[-1], 1.0, 0.0)


def word_columns(page: PageFeatures, weights: WordWeights) -> Columns:
    """What the words in and around each block say of it."""
    boxes, zeros = page.boxes, repeat(0.0)
    of_name = np.array([sum(map(weights.names.get, words, zeros)) for words in page.name_words])
    of_box = np.bincount(page.label_boxes, of_name[page.label_names] * name_strengths(page), boxes.count)
    text = np.array([sum(map(weights.text.get, words, zeros)) for words in page.text_words])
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
        "heading words": text[_last(page.columns["heading"])],
    }
    mean_text = boxes.total(text) / (boxes.ends - boxes.starts)
    for place, box in page.around.items():
        columns[f"{place} name"] = of_box[box]
        columns[f"{place} words"] = mean_text[box]
        columns[f"{place} first words"] = text[boxes.starts[box]]
    return columns


def context_columns(page: PageFeatures, chances: Numbers) -> Columns:
    """What the first forest made of each block's neighbours, of the boxes around it and of its likes."""
    boxes, sizes, places = page.boxes, page.sizes, np.arange(len(chances))
    content = chances * sizes + 1e-6
    before, size_before = running_total(content), running_total(sizes)
    in_box = boxes.total(content)
    purity, share = in_box / boxes.total(sizes), in_box / before[-1]
    columns = {
        "chance": chances,
        "chance of best": chances / (chances.max() + 1e-6),
        "content before": before[:-1] / before[-1],
        "content after": 1 - before[1:] / before[-1],
        "page content": np.full(len(chances), before[-1]),
        "group chance": (np.bincount(page.groups, content) / (np.bincount(page.groups, sizes) + 1))[
            page.groups
        ],
        "group share": np.bincount(page.groups, content)[page.groups] / before[-1],
        "worst box": boxes.inherit(np.where(share < 0.4, purity, 1), np.minimum)[boxes.parents[boxes.leaves]],
        "best box": boxes.inherit(purity, np.maximum)[boxes.parents[boxes.leaves]],
    }
    for step in -2, -1, 1, 2:
        columns[f"chance {step:+}"] = shifted(chances, step)
    for step in -12, -4, 4, 12:
        near = places + (step > 0)
        far = (near + step).clip(0, len(chances))
        columns[f"chance within {step:+}"] = abs(before[far] - before[near]) / (
            abs(size_before[far] - size_before[near]) + 1
        )
    for place, box in page.around.items():
        columns[f"{place} chance"] = purity[box]
        columns[f"{place} content share"] = share[box]

    is_sure = (chances > 0.7 * chances.max()) & (sizes > 60)
    columns["since content"] = places - _last(is_sure)
    columns["until content"] = (places - _last(is_sure[::-1]))[::-1]
    heading = _last(page.columns["heading"])
    columns["heading chance"] = chances[heading]
    columns["since heading"] = places - heading
    columns["section chance"] = np.bincount(heading, content)[heading] / np.bincount(heading, sizes)[heading]

    best = int((purity * share / (purity + share)).argmax())  # the one box with the best expected F1
    columns["from best box"] = boxes.distance(best)
    columns["levels to best box"] = boxes.levels_to(best)
    columns["best box chance"] = np.full(len(chances), purity[best])
    columns["best box share"] = np.full(len(chances), share[best])
    return columns


def _last(is_marked: Numbers) -> Numbers:
    """For each block, the nearest marked block at or before it, or else the first block."""
    return np.maximum.accumulate(np.arange(len(is_marked)) * is_marked)
