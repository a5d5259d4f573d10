"""Fitting the word weights and the forest to labelled pages."""

import zlib
from collections import defaultdict
from dataclasses import dataclass

import lightgbm
import numpy as np
import orjson
import zstandard

from crawler.content.classifier.evidence import genre_chances
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.model import LEAVES, feature_table
from tests.training.lexicons import fit_words

CREDIT = (
    "Trained on WCXB by Murrough Foley (CC BY 4.0), on trafilatura's evaluation set by Adrien Barbaresi and "
    "contributors (Apache 2.0), on Scrapinghub's article extraction benchmark (MIT), and on manuals that "
    "Debian packages. See docs/main-content.md."
)
INNER_FOLDS = 5
TREES = 200
SAMPLED_WEIGHT = 0.02
"""Lighter blocks are sampled, in proportion to their weight."""
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "max_bin": 63,
    "feature_fraction": 0.15,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 1.0,
    "lambda_l2": 5.0,
    "use_missing": False,
    "learning_rate": 0.065,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


@dataclass
class Example:
    """A labelled page. `rows` are the blocks to train on, and `labels` and `weights` are theirs."""

    site: str
    genre: str
    page: PageFeatures
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @classmethod
    def sampled(cls, site, genre, page, labels, weights):
        draws = np.random.default_rng(len(labels)).random(len(labels))
        rows = np.flatnonzero(draws * SAMPLED_WEIGHT < weights)
        return cls(site, genre, page, rows, labels[rows], np.maximum(weights[rows], SAMPLED_WEIGHT))


def train(examples):
    """The packed model.

    The forest learns from what word weights say of sites that they were not fitted to, since that is what
    it will be given in use.
    """
    labels = np.concatenate([each.labels for each in examples])
    weights = np.concatenate([each.weights for each in examples])
    folds = [zlib.crc32(each.site.encode()) % INNER_FOLDS for each in examples]
    subsets = [np.array(folds) != fold for fold in range(INNER_FOLDS + 1)]  # the last is all of them
    *inner_words, words = fit_words(examples, subsets)
    rows = []
    for each, fold in zip(examples, folds, strict=True):
        genres = genre_chances(each.page, inner_words[fold].clues)
        rows.append(feature_table(each.page, inner_words[fold], genres).T[each.rows])
    forest = _fit_forest(lightgbm.Dataset(np.concatenate(rows), labels, weight=weights, params=BOOSTING))
    lexicons = {
        name: {"codes": lexicon.codes.tolist(), "weights": (lexicon.weights.T * 64).astype(int).tolist()}
        for name, lexicon in words._asdict().items()
    }
    parts = {"credit": CREDIT, "words": lexicons, "forest": forest}
    return zstandard.compress(orjson.dumps(parts), 15)


def _fit_forest(data):
    """The arguments of a `Forest`."""
    booster = lightgbm.train(BOOSTING, data, TREES)
    forest = defaultdict(list)
    for tree in booster.dump_model()["tree_info"]:
        splits, values = [], []
        _flatten(tree["tree_structure"], splits, values)
        missing = LEAVES - len(values)
        features, thresholds, left_leaves = zip(*splits, *[(0, 0, 0)] * missing, strict=True)
        forest["features"].append(features)
        forest["thresholds"].append(thresholds)
        forest["left_leaves"].append(left_leaves)
        forest["values"].append(values + [0] * missing)
    return dict(forest)


def _flatten(node, splits, values):
    """List a tree's splits and its leaves' values. Returns the leaves under `node`, as bits."""
    if "leaf_value" in node:
        values.append(round(node["leaf_value"], 4))
        return 1 << (len(values) - 1)
    left = _flatten(node["left_child"], splits, values)
    splits.append((node["split_feature"], node["threshold"], left))
    return left | _flatten(node["right_child"], splits, values)
