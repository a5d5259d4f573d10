"""Fitting the weights of words, by logistic regression."""

from collections import defaultdict

import numpy as np
from scipy import optimize, sparse, special

from crawler.content.classifier.evidence import (
    GENRES,
    WordWeights,
    is_part_of_page,
    known_clues,
    near_names,
    text_strengths,
)
from crawler.content.classifier.model import WEIGHT_STEPS
from crawler.content.classifier.words import Lexicon
from tests.training.examples import SAMPLED_WEIGHT

LEAST_SITES, LEAST_SITES_OF_A_CLUE = 4, 10
"""A word gets a weight only if this many sites use it."""
PENALTIES = {"names": 2.0, "near_names": 2.0, "text": 0.4, "headings": 1.0, "clues": 0.1}
GENRE_PENALTY = 1.0
"""How many times more it costs to give a word a weight in one genre than in all."""


def fit_words(examples, subsets):
    """Word weights for each subset of the examples, which is given as a truth value for each."""
    clues = _vocabulary(examples, lambda page: page.clues.codes, LEAST_SITES_OF_A_CLUE)
    names = _vocabulary(examples, lambda page: page.names.words.codes, LEAST_SITES)
    text = _vocabulary(examples, lambda page: page.text_words.codes, LEAST_SITES + 2)
    clue_counts = sparse.vstack([_clues_of(each.page, clues) for each in examples], "csr")
    parts = {
        "names": (names, _names_around),
        "near_names": (names, _names_near),
        "text": (text, _text_in),
        "headings": (text, _heading_over),
    }
    counts = {
        name: sparse.vstack([count(each.page, each.rows, vocabulary) for each in examples], "csr")
        for name, (vocabulary, count) in parts.items()
    }
    genres = np.array([GENRES.index(each.genre) for each in examples])
    owners = np.repeat(np.arange(len(examples)), [len(each.rows) for each in examples])
    labels = np.concatenate([each.labels[each.rows] for each in examples])
    weights = np.concatenate([each.weights[each.rows] for each in examples]).clip(SAMPLED_WEIGHT)
    fitted = []
    for subset in map(np.array, subsets):
        rows = subset[owners]
        known = genres[owners][rows], labels[rows], weights[rows]
        of = {name: _fit_content(counts[name][rows], *known, PENALTIES[name]) for name in parts}
        fitted.append(
            WordWeights(
                clues=_lexicon(clues, _fit_genres(clue_counts[subset], genres[subset])),
                names=_lexicon(names, np.stack([of["names"], of["near_names"]], axis=1)),
                text=_lexicon(text, np.stack([of["text"], of["headings"]], axis=1)),
            )
        )
    return fitted


def _vocabulary(examples, codes_of, least_sites):
    by_site = defaultdict(list)
    for each in examples:
        by_site[each.site].append(codes_of(each.page))
    distinct = [np.unique(np.concatenate(codes)) for codes in by_site.values()]
    codes, sites = np.unique(np.concatenate(distinct), return_counts=True)
    return Lexicon(codes[sites >= least_sites], None)


def _lexicon(vocabulary, weights):
    """Weights are rounded as the model's file has them, and words that hardly matter are left out."""
    weights = (weights * WEIGHT_STEPS).round().astype(np.float32) / WEIGHT_STEPS
    matters = abs(weights).reshape(len(weights), -1).max(axis=1) > 2 / WEIGHT_STEPS
    return Lexicon(vocabulary.codes[matters], weights[matters])


def _counts(found, count, vocabulary):
    """A row for each of `count` owners, and a column for each word."""
    columns, owners = found
    return sparse.csr_array((np.ones(len(owners)), (owners, columns)), (count, len(vocabulary.codes)))


def _clues_of(page, vocabulary):
    rows, strengths = known_clues(page, vocabulary)
    return sparse.csr_array((strengths, rows, [0, len(rows)]), (1, len(vocabulary.codes)))


def _names_of_boxes(page, vocabulary):
    names, boxes = page.names, page.boxes
    has_name = sparse.csr_array((np.ones(len(names.of_parts)), (boxes.of_parts, names.of_parts)))
    return has_name @ _counts(vocabulary.find(names.words), len(names.distinct), vocabulary)


def _names_around(page, rows, vocabulary):
    holds = (page.boxes.starts <= rows[:, None]) & (rows[:, None] < page.boxes.ends) & is_part_of_page(page)
    return sparse.csr_array(holds) @ _names_of_boxes(page, vocabulary)


def _names_near(page, rows, vocabulary):
    return near_names(page, _names_of_boxes(page, vocabulary))[rows]


def _text_in(page, rows, vocabulary):
    counts = _counts(vocabulary.find(page.text_words), len(page.sizes), vocabulary)
    return sparse.diags_array(text_strengths(page)[rows]) @ counts[rows]


def _heading_over(page, rows, vocabulary):
    return _text_in(page, page.heading_over[rows], vocabulary)


def _minimum(loss, count, steps):
    options = {"maxiter": steps, "maxcor": 5}
    return optimize.minimize(loss, np.zeros(count), jac=True, method="L-BFGS-B", options=options).x


def _fit_genres(counts, genres):
    truth = np.eye(len(GENRES))[genres]

    def loss(flat):
        values = flat.reshape(-1, len(GENRES))
        logs = special.log_softmax(counts @ values, axis=1)
        slope = counts.T @ (np.exp(logs) - truth) + PENALTIES["clues"] * values
        return PENALTIES["clues"] * flat @ flat / 2 - (truth * logs).sum(), slope.ravel()

    return _minimum(loss, counts.shape[1] * len(GENRES), 20).reshape(-1, len(GENRES))


def _fit_content(counts, genres, labels, weights, penalty):
    """A word's weight in a genre is the sum of one that all genres share and one of its own."""
    words = counts.shape[1]
    columns = counts.indices + words * np.repeat(genres, np.diff(counts.indptr))
    counts = sparse.csr_array((counts.data, columns, counts.indptr), (len(labels), words * len(GENRES)))
    penalties = penalty * np.array([1, *[GENRE_PENALTY] * len(GENRES)])[:, None]

    def with_shared(of_genres):
        of_genres = of_genres.reshape(len(GENRES), words)
        return np.vstack([of_genres.sum(axis=0), of_genres])

    base = np.array([np.average(labels, weights=weights * (genres == g) + 1e-9) for g in range(len(GENRES))])
    usual_odds = special.logit(base)[genres]
    scale = 1 / np.sqrt(with_shared(counts.power(2).T @ weights) / 8 + penalties)  # for quicker convergence

    def loss(scaled):
        values = scaled.reshape(scale.shape) * scale
        odds = usual_odds + counts @ (values[0] + values[1:]).ravel()
        error = weights @ (np.logaddexp(0, odds) - labels * odds) + (penalties * values**2).sum() / 2
        slope = with_shared(counts.T @ (weights * (special.expit(odds) - labels))) + penalties * values
        return error, (slope * scale).ravel()

    values = _minimum(loss, scale.size, 15).reshape(scale.shape) * scale
    return (values[0] + values[1:]).T
