"""Fitting the network, by gradient descent."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crawler.content.classifier.neighbourhoods import KINDS, Neighbourhoods
from crawler.content.classifier.network import MESSAGE_SIZE, ROUNDS, Network
from tests.training.labels import WordCounts

STATE_SIZE = 32
EPOCHS = 8
BLOCKS_IN_A_BATCH = 1500
LEARNING_RATE = 0.006
WARM_UP_STEPS = 30
WEIGHT_DECAY = 0.3
DROPOUT = 0.2
"""The share of the features that are hidden in a step. They are hidden for all of a page's blocks alike."""
F1_WEIGHT = 10.0
"""How much a page's F1 counts in the loss, beside the cross-entropy of its blocks."""


@dataclass
class Batch:
    """The blocks of several pages, one after another."""

    inputs: np.ndarray
    pages: np.ndarray
    """For each block, which of the pages it is from."""
    labels: np.ndarray
    weights: np.ndarray
    words: WordCounts
    pages_of_words: np.ndarray
    """For each word of `words.of_truth`."""
    f1_weights: np.ndarray
    """For each page."""
    gather: sparse.sparray
    """From slots to the means of the distinct neighbourhoods."""
    scatter: sparse.sparray
    """From those back to slots."""

    @classmethod
    def of(cls, examples, inputs):
        gathers, scatters = zip(*(_as_matrices(Neighbourhoods(each.page)) for each in examples), strict=True)
        of_blocks, of_truth, shared = zip(*(each.words for each in examples), strict=True)
        return cls(
            np.concatenate(inputs),
            np.arange(len(examples)).repeat([len(each) for each in inputs]),
            np.concatenate([each.labels for each in examples]),
            np.concatenate([each.weights * each.entropy_weight for each in examples]),
            WordCounts(np.concatenate(of_blocks), np.concatenate(of_truth), sparse.block_diag(shared, "csr")),
            np.arange(len(examples)).repeat([len(each) for each in of_truth]),
            np.array([each.f1_weight for each in examples]),
            sparse.block_diag(gathers, "csr"),
            sparse.block_diag(scatters, "csr"),
        )

    def means(self, values):
        return self.scatter @ (self.gather @ values)


def _as_matrices(neighbourhoods):
    """`Neighbourhoods.means` as two sparse matrices, whose transposes carry a gradient back."""
    slots = len(neighbourhoods.line)
    stretches = neighbourhoods.starts * (slots + 1) + neighbourhoods.ends
    _, firsts, stretch_of_slot = np.unique(stretches, return_index=True, return_inverse=True)
    starts, ends = neighbourhoods.starts[firsts], neighbourhoods.ends[firsts]
    lengths = ends - starts
    owners = np.arange(len(firsts)).repeat(lengths)
    places = np.arange(len(owners)) + (ends - lengths.cumsum())[owners]
    shares = (neighbourhoods.weights[places] / neighbourhoods.totals[firsts][owners]).astype(np.float32)
    return (
        sparse.coo_array((shares, (owners, neighbourhoods.line[places])), (len(firsts), slots)),
        sparse.coo_array((np.ones(slots, np.float32), (np.arange(slots), stretch_of_slot))),
    )


def fit_network(examples, tables, seed=0):
    """`tables` has each example's `feature_table`."""
    random = np.random.default_rng(seed)
    sample = np.concatenate([table[each.rows] for each, table in zip(examples, tables, strict=True)])
    learned = first_weights(sample.shape[1], random)
    network = Network(learned | {"mean": sample.mean(axis=0), "deviation": sample.std(axis=0) + 0.02})
    batches = [
        Batch.of([examples[page] for page in pages], [network.standardised(tables[page]) for page in pages])
        for pages in _pages_of_batches([len(table) for table in tables], random)
    ]
    order = np.concatenate([random.permutation(len(batches)) for _ in range(EPOCHS)])
    optimiser = _Adam(learned)
    for step, index in enumerate(order, 1):
        batch = batches[index]
        is_shown = random.random((len(batch.f1_weights), sample.shape[1])) > DROPOUT
        inputs = batch.inputs * (is_shown / (1 - DROPOUT)).astype(np.float32)[batch.pages]
        rate = LEARNING_RATE * min(step / WARM_UP_STEPS, 1 - step / len(order))
        optimiser.step(gradients(network, batch, inputs), rate)
    return network


def first_weights(features, random):
    def noise(size, *shape):
        return (random.standard_normal(shape) * size).astype(np.float32)

    heard = len(KINDS) * MESSAGE_SIZE
    return {
        "read": noise(0.7 / features**0.5, features, STATE_SIZE),
        "read bias": noise(0, STATE_SIZE),
        "tell": noise(1 / STATE_SIZE**0.5, ROUNDS, STATE_SIZE, heard),
        "hear": noise(0.5 / heard**0.5, ROUNDS, heard, STATE_SIZE),
        "hear bias": noise(0, ROUNDS, STATE_SIZE),
        "judge": noise(0.3 / STATE_SIZE**0.5, STATE_SIZE),
        "judge bias": noise(0, 1),
    }


def _pages_of_batches(lengths, random):
    order = random.permutation(len(lengths))
    batch_of = np.cumsum(np.array(lengths)[order]) // BLOCKS_IN_A_BATCH
    return np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)


def _slope_of_loss(batch, chances):
    """For each block, by its log-odds. The loss is the cross-entropy less each page's F1."""
    gain = F1_WEIGHT * batch.f1_weights[batch.pages] * _slope_of_f1(batch, chances)
    return batch.weights * (chances - batch.labels) - gain * chances * (1 - chances)


def _slope_of_f1(batch, chances):
    """For each block, by its chance. This is WCXB's F1 of words, with each block kept in part.

    A word is found as often as the lesser of its kept and its true count, so a second copy of a text earns
    nothing. That minimum is rounded off, to give it a slope.
    """
    words, pages, page_count = batch.words, batch.pages, len(batch.f1_weights)
    kept, true = words.shared.T @ chances, words.of_truth
    true_share = true / (kept**4 + true**4) ** 0.25
    found = np.bincount(batch.pages_of_words, kept * true_share, page_count)
    lengths = np.bincount(pages, chances * words.of_blocks) + np.bincount(
        batch.pages_of_words, true, page_count
    )
    lengths += 5
    f1 = 2 * found / lengths
    return (2 * (words.shared @ true_share**5) - f1[pages] * words.of_blocks) / lengths[pages]


def gradients(network, batch, inputs):
    """The slope of the loss by each weight: `Network.trace`, backwards."""
    weights = network.weights
    chances, states, heard = network.trace(inputs, batch.means)
    by_odds = _slope_of_loss(batch, chances).astype(inputs.dtype)
    slopes = {name: np.empty_like(weights[name]) for name in ("tell", "hear", "hear bias")}
    slopes["judge"], slopes["judge bias"] = by_odds @ states[-1], by_odds.sum(keepdims=True)
    by_state = np.outer(by_odds, weights["judge"])
    for turn in reversed(range(ROUNDS)):
        by_state *= states[turn + 1] > 0
        slopes["hear"][turn], slopes["hear bias"][turn] = heard[turn].T @ by_state, by_state.sum(axis=0)
        by_heard = (by_state @ weights["hear"][turn].T).reshape(-1, MESSAGE_SIZE)
        by_told = (batch.gather.T @ (batch.scatter.T @ by_heard)).reshape(len(inputs), -1)
        slopes["tell"][turn] = states[turn].T @ by_told
        by_state += by_told @ weights["tell"][turn].T
    by_state *= states[0] > 0
    slopes["read"], slopes["read bias"] = inputs.T @ by_state, by_state.sum(axis=0)
    return slopes


class _Adam:
    """Changes weights in place, by Adam with decoupled weight decay.

    Every batch's slopes are scaled to one length, so that a page with a wrong true text cannot pull far.
    """

    def __init__(self, weights):
        self._weights = weights
        self._means = {name: np.zeros_like(values) for name, values in weights.items()}
        self._squares = {name: np.zeros_like(values) for name, values in weights.items()}
        self._steps = 0

    def step(self, slopes, rate):
        self._steps += 1
        length = sum(float((slope**2).sum()) for slope in slopes.values()) ** 0.5 + 1e-9
        for name in slopes:
            slope = slopes[name] / length
            weights, mean, square = self._weights[name], self._means[name], self._squares[name]
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            usual_size = np.sqrt(square / (1 - 0.99**self._steps)) + 1e-6
            weights -= rate * (mean / usual_size + WEIGHT_DECAY * weights)
