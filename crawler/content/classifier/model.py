"""The trained model, and running it with numpy alone."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import orjson
import zstandard

from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.choice import BlockChoice, decide
from crawler.content.classifier.context import context_columns
from crawler.content.classifier.evidence import GENRES, WordWeights, genre_chances, word_columns
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.words import Lexicon

MODEL_FILE = Path(__file__).with_name("model.json.zst")
LEAVES = 16
"""In each tree, so that a set of leaves fits 16 bits."""
_BLOCKS_AT_ONCE = 256


class Forest:
    """Boosted decision trees, run without walking them (as in QuickScorer: Lucchese and others, 2015).

    A split that sends a block to the right rules out the leaves to its left. Once every split has been
    tried, the block's leaf is the first that is not ruled out.

    `features`, `thresholds` and `left_leaves` have a row of `LEAVES - 1` splits for each tree, and `values`
    a row of `LEAVES` log-odds.
    """

    def __init__(self, *, features: Any, thresholds: Any, left_leaves: Any, values: Any) -> None:
        splits = np.stack([np.array(features).T.ravel(), np.array(thresholds).T.ravel()])
        distinct, self._test_of_split = np.unique(splits, axis=1, return_inverse=True)
        self._features = distinct[0].astype(np.intp)
        self._thresholds = distinct[1].astype(np.float32)[:, None]
        self._left_leaves = np.array(left_leaves, np.uint16).T[:, :, None]
        self._values = np.array(values, np.float32).ravel()
        self._first_leaves = np.arange(0, len(self._values), LEAVES)[:, None]

    def chances(self, features: Numbers) -> Numbers:
        """For each column of a table, the chance that its block is content."""
        starts = range(0, features.shape[1], _BLOCKS_AT_ONCE)
        odds = np.concatenate([self._odds(features[:, start : start + _BLOCKS_AT_ONCE]) for start in starts])
        return np.asarray(1 / (1 + np.exp(-odds)))

    def _odds(self, features: Numbers) -> Numbers:
        passed = (features[self._features] > self._thresholds).astype(np.uint16)
        ruled_out = passed[self._test_of_split].reshape(LEAVES - 1, len(self._first_leaves), -1)
        ruled_out *= self._left_leaves
        gone = np.bitwise_or.reduce(ruled_out)
        leaves = np.bitwise_count(gone & ~(gone + 1))  # the number of ones before the first zero
        return np.asarray(self._values.take(leaves + self._first_leaves).sum(axis=0))


def feature_table(page: PageFeatures, weights: WordWeights, genres: Numbers) -> Numbers:
    """What the forest reads: a row for each feature and a column for each block."""
    columns = page.columns | word_columns(page, weights, genres)
    odds = 0.35 * (columns["evidence"] + columns["evidence above mean"])
    columns |= context_columns(page, 1 / (1 + np.exp(-odds.clip(-20, 20))))
    return np.array(list(columns.values()), np.float32)


@dataclass(frozen=True)
class Model:
    """The weights of words give a first guess, which the forest corrects from the shape of the page."""

    words: WordWeights
    forest: Forest

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        parts = orjson.loads(zstandard.decompress(packed))
        lexicons = {
            name: Lexicon(np.array(part["codes"], np.uint64), np.array(part["weights"]).T.copy() / 64)
            for name, part in parts["words"].items()
        }
        return cls(WordWeights(**lexicons), Forest(**parts["forest"]))

    def judge(self, page: PageFeatures) -> BlockChoice:
        genres = genre_chances(page, self.words.clues)
        chances = self.forest.chances(feature_table(page, self.words, genres))
        is_manual = page.columns["page manual"][0] or genres[GENRES.index("documentation")] > 0.5
        is_article = genres[GENRES.index("article")] > 0.7
        return decide(page, chances, is_manual=bool(is_manual), is_article=bool(is_article))


@cache
def trained_model() -> Model:
    return Model.unpack(MODEL_FILE.read_bytes())
