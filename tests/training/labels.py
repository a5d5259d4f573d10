"""Which of a page's blocks are content, worked out from what its data set says of the page.

Each `by_` function gives a label from 0 to 1 for each block, and a weight.
A page's content weighs about 1 in all.
"""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse

_RUN = 4
"""How many words in a row make a match."""


def words_of(text):
    return re.findall(r"\w+", text.lower())


def _runs(words, length):
    return list(zip(*(words[start:] for start in range(length)), strict=False))


class WordCounts(NamedTuple):
    """All that is needed to work out the F1 of any choice of a page's blocks."""

    of_blocks: np.ndarray
    """How many words each block has."""
    of_truth: np.ndarray
    """How often the true text has each of its words."""
    shared: sparse.sparray
    """How often each block (a row) has each of those words (a column)."""

    @classmethod
    def of(cls, texts, truth):
        true_counts, blocks = Counter(words_of(truth)), [words_of(text) for text in texts]
        column_of = {word: column for column, word in enumerate(true_counts)}
        lengths = np.array([len(words) for words in blocks])
        rows = np.arange(len(blocks)).repeat(lengths)
        columns = np.array([column_of.get(word, -1) for words in blocks for word in words], int)
        is_true = columns >= 0
        places = rows[is_true], columns[is_true]
        shared = sparse.csr_array((np.ones(is_true.sum()), places), (len(blocks), len(column_of)))
        return cls(lengths, np.array(list(true_counts.values()), float), shared)


def by_true_text(texts, truth):
    """A block's label is the share of its words that lie in runs of the true text.

    Pages repeat themselves, so each word of the true text is claimed once: by long blocks before short
    ones, and first by those whose neighbours match too.
    """
    true_words, blocks = words_of(truth), [words_of(text) for text in texts]
    true_lines = {tuple(words_of(line)) for line in truth.splitlines()}
    places = defaultdict(list)
    for length in range(1, _RUN + 1):
        for place, run in enumerate(_runs(true_words, length)):
            places[run].append(place)
    runs = [_runs(words, min(len(words), _RUN)) for words in blocks]
    counts = np.array([len(words) for words in blocks])
    matched = np.array([sum(run in places for run in each) / (len(each) or 1) for each in runs])
    evidence = np.minimum(counts, 20) * np.where(counts >= _RUN, matched, matched / 3)
    window = 0.75 ** abs(np.arange(-10, 11))
    support = np.convolve(evidence, window)[10:-10]

    labels, claimed_by = np.zeros(len(texts)), [None] * len(true_words)
    for block in sorted(np.flatnonzero(matched), key=lambda b: (-min(evidence[b] // 3, 3), -support[b])):
        if support[block] < 3 and tuple(blocks[block]) not in true_lines:
            continue
        covered, last = set(), -1
        for start, run in enumerate(runs[block]):
            for place in sorted(places.get(run, [])[:50], key=lambda place: place != last + 1):
                span = range(place, place + len(run))
                if all(claimed_by[at] in (None, block) for at in span):
                    claimed_by[place : place + len(run)] = [block] * len(run)
                    covered.update(range(start, start + len(run)))
                    last = place
                    break
        labels[block] = len(covered) / counts[block]
    labels = ((labels - 0.15) / 0.7).clip(0, 1)
    found = labels @ counts / (len(true_words) + 1)  # little, if the true text is not in the HTML
    return labels, _weights(texts, labels) * min(found / 0.8, 1) ** 2 * (counts > 0)


def by_passages(texts, wanted, unwanted):
    """Only a few blocks are known. Those between two wanted passages are probably content too."""
    blocks = [f" {' '.join(words_of(text))} " for text in texts]
    labels, weights = np.zeros(len(texts)), np.zeros(len(texts))

    def holding(passage):
        words = " ".join(words_of(passage))
        return [index for index, block in enumerate(blocks) if words and words in block]

    sure = [found[0] for found in map(holding, wanted) if len(found) == 1]
    if sure:
        between = [index for index in range(min(sure), max(sure)) if len(blocks[index]) > 150]
        labels[between], weights[between] = 1, 0.3 / max(len(between), 6)
        labels[sure], weights[sure] = 1, 0.15
    for found in filter(None, map(holding, unwanted)):
        labels[found], weights[found] = 0, 0.15 / len(found)
    return labels, weights


def by_membership(texts, is_content):
    """These labels are exact, and a reader minds even a short line, so no block weighs next to nothing."""
    labels = np.array(is_content, float)
    return labels, np.maximum(_weights(texts, labels), min(0.05, 2 / len(texts)))


def _weights(texts, labels):
    """A block counts by its length, as a share of what an extractor is likely to give for the page."""
    sizes = np.array([min(len(text), 2000) + 20 for text in texts], float)
    likely = sizes @ labels + 0.15 * (sizes - 60).clip(0) @ (1 - labels)
    weights = 1.3 * sizes / (likely + 1000)
    clutter = weights @ (1 - labels)
    return weights * (labels + (1 - labels) * min(1, 2.5 / (clutter + 1e-9)))
