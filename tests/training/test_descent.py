import numpy as np
import pytest

pytest.importorskip("scipy")

from crawler.content.classifier.neighbourhoods import Neighbourhoods
from crawler.content.classifier.network import Network
from tests.training import descent
from tests.training.data import wiki
from tests.training.examples import example_of
from tests.training.labels import WordCounts


def test_words_are_counted_against_the_true_text():
    counts = WordCounts.of(["Ice, ice and rock", "Menu", "rock"], "ice rock ice sand")
    assert counts.of_blocks.tolist() == [4, 1, 1]
    assert counts.of_truth.tolist() == [2, 1, 1]
    assert counts.shared.toarray().tolist() == [[2, 1, 0], [0, 0, 0], [0, 1, 0]]


def test_gradients_are_the_slopes_of_the_loss_as_a_crawl_would_compute_it():
    random, example = np.random.default_rng(0), example_of(next(wiki()))
    inputs = random.standard_normal((len(example.labels), 5))
    weights = {name: values.astype(float) for name, values in descent.first_weights(5, random).items()}
    slopes = descent.gradients(Network(weights), descent.Batch.of([example], [inputs]), inputs)

    def loss(weights):
        chances = Network(weights).trace(inputs, Neighbourhoods(example.page).means).chances
        labels, words = example.labels, example.words
        entropy = -example.weights @ (labels * np.log(chances) + (1 - labels) * np.log(1 - chances))
        kept, true = words.shared.T @ chances, words.of_truth
        found = (kept**-4 + true**-4) ** -0.25
        f1 = 2 * found.sum() / (chances @ words.of_blocks + true.sum() + 5)
        return example.entropy_weight * entropy - descent.F1_WEIGHT * example.f1_weight * f1

    for name, slope in slopes.items():
        step = 1e-4 * slope / np.linalg.norm(slope)
        rise = loss(weights | {name: weights[name] + step}) - loss(weights | {name: weights[name] - step})
        assert rise / 2e-4 == pytest.approx(np.linalg.norm(slope), rel=0.02), name
