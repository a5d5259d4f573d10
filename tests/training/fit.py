"""Fitting the word weights and the two forests to labelled pages."""

import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass

import lightgbm
import numpy as np
import orjson
import zstandard
from scipy import optimize, sparse, special

from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.model import LEAVES, Forest
from crawler.content.classifier.stages import (
    WordWeights,
    context_columns,
    name_strengths,
    table,
    word_columns,
)

CREDIT = (
    "Trained on WCXB by Murrough Foley (CC BY 4.0), on trafilatura's evaluation set by Adrien Barbaresi and "
    "contributors (Apache 2.0), on Scrapinghub's article extraction benchmark (MIT), and on manuals that "
    "Debian packages. See docs/main-content.md."
)
INNER_FOLDS = 3
FIRST_TREES, SECOND_TREES = 80, 160
LEAST_SITES = 5
"""A word gets a weight only if this many sites use it."""
NAME_PENALTY, TEXT_PENALTY = 1.0, 0.5
SAMPLED_WEIGHT = 0.012
"""Lighter blocks are sampled, in proportion to their weight."""
BOOSTING = {
    "objective": "cross_entropy", "num_leaves": LEAVES, "max_bin": 63, "feature_fraction": 0.3,
    "min_data_in_leaf": 40, "min_sum_hessian_in_leaf": 1.0, "lambda_l2": 5.0, "use_missing": False,
    "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1,
}  # fmt: skip


@dataclass
class Example:
    """A labelled page. `rows` are the blocks to train on, and `labels` and `weights` are theirs."""

    site: str
    page: PageFeatures
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @classmethod
    def sampled(cls, site, page, labels, weights):
        draws = np.random.default_rng(len(labels)).random(len(labels))
        rows = np.flatnonzero(draws * SAMPLED_WEIGHT < weights)
        return cls(site, page, rows, labels[rows], np.maximum(weights[rows], SAMPLED_WEIGHT))


def train(examples):
    """The packed model.

    Each stage learns from what the stage before says of sites that it was not fitted to, since that is
    what it will be given in use.
    """
    labels = np.concatenate([each.labels for each in examples])
    weights = np.concatenate([each.weights for each in examples])
    folds = [zlib.crc32(each.site.encode()) % INNER_FOLDS for each in examples]
    row_folds = np.repeat(folds, [len(each.rows) for each in examples])
    without_fold = [weights * (row_folds != fold) for fold in range(INNER_FOLDS)]

    *inner_words, words = _fit_words(examples, labels, [*without_fold, weights])
    tables = [
        table(each.page.columns | word_columns(each.page, inner_words[fold]))
        for each, fold in zip(examples, folds, strict=True)
    ]
    alone = np.concatenate([whole.T[each.rows] for each, whole in zip(examples, tables, strict=True)])
    data = lightgbm.Dataset(alone, labels, weight=weights, params=BOOSTING)
    first = _fit_forest(data, FIRST_TREES)
    inner_first = [
        Forest(**_fit_forest(data.subset(np.flatnonzero(row_folds != fold).tolist()), FIRST_TREES))
        for fold in range(INNER_FOLDS)
    ]
    context = [
        table(context_columns(each.page, inner_first[fold].chances(whole))).T[each.rows]
        for each, fold, whole in zip(examples, folds, tables, strict=True)
    ]
    both = np.hstack([alone, np.concatenate(context)])
    second = _fit_forest(lightgbm.Dataset(both, labels, weight=weights, params=BOOSTING), SECOND_TREES)
    parts = {"credit": CREDIT, "words": words._asdict(), "first": first, "second": second}
    return zstandard.compress(orjson.dumps(parts), 15)


def _fit_words(examples, labels, weightings):
    """Word weights for each weighting of the rows."""
    name_index = _vocabulary(examples, lambda page: page.name_words)
    text_index = _vocabulary(examples, lambda page: page.text_words)
    names = sparse.vstack([_names_around(each, name_index) for each in examples], "csr")
    text = _counts([each.page.text_words[row] for each in examples for row in each.rows], text_index)
    return [
        WordWeights(
            names=_regress(names, name_index, labels, weights, NAME_PENALTY),
            text=_regress(text, text_index, labels, weights, TEXT_PENALTY),
        )
        for weights in weightings
    ]


def _vocabulary(examples, word_lists):
    by_site = defaultdict(set)
    for each in examples:
        by_site[each.site].update(*word_lists(each.page))
    sites = Counter(word for words in by_site.values() for word in words)
    common = sorted(word for word, count in sites.items() if count >= LEAST_SITES)
    return {word: column for column, word in enumerate(common)}


def _counts(word_lists, index):
    rows = [[index[word] for word in words if word in index] for words in word_lists]
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.array([column for row in rows for column in row], int)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (len(rows), len(index)))


def _names_around(example, index):
    """How often each word names a box around each sampled block."""
    page, rows = example.page, example.rows[:, None]
    holds = (page.boxes.starts[page.label_boxes] <= rows) & (rows < page.boxes.ends[page.label_boxes])
    return sparse.csr_array(holds * name_strengths(page)) @ _counts(page.name_words, index)[page.label_names]


def _regress(counts, index, labels, weights, penalty):
    """Logistic regression, as a weight for each word that matters."""
    used = np.flatnonzero(weights)
    counts, labels, weights = counts[used], labels[used], weights[used]
    scale = 1 / np.sqrt(counts.power(2).T @ weights / 8 + penalty)  # evens out the curvature, for speed

    def loss(scaled):
        values = scaled * scale
        odds = counts @ values
        error = weights @ (np.logaddexp(0, odds) - labels * odds) + penalty * values @ values / 2
        return error, (counts.T @ (weights * (special.expit(odds) - labels)) + penalty * values) * scale

    best = optimize.minimize(loss, np.zeros(len(index)), jac=True, method="L-BFGS-B", options={"maxiter": 25})
    values = (best.x * scale).round(2).tolist()
    return {word: value for word, value in zip(index, values, strict=True) if abs(value) > 0.01}


def _fit_forest(data, trees):
    """The arguments of a `Forest`."""
    booster = lightgbm.train(BOOSTING | {"learning_rate": 10 / trees}, data, trees)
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
