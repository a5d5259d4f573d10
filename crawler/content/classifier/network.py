"""The second stage: a small neural network that judges each block in the light of its neighbourhoods."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crawler.content.classifier.boxes import Numbers

ROUNDS = 2
MESSAGE_SIZE = 4
"""How many numbers a block passes to each of its neighbourhoods in a round."""
_MULTIPLICATIONS_AT_ONCE = 200_000
Means = Callable[[Numbers], Numbers]
"""See `Neighbourhoods.means`."""


class Trace(NamedTuple):
    """What the network worked out for each block. Training needs the steps on the way."""

    chances: Numbers
    states: list[Numbers]
    """Before the first round and after each."""
    heard: list[Numbers]
    """In each round."""


def compressed(values: Numbers) -> Numbers:
    """On a logarithmic scale, either side of 0, so that counts and shares can be weighed alike."""
    return np.asarray(np.copysign(np.log(abs(values) + 1), values))


def product(rows: Numbers, matrix: Numbers) -> Numbers:
    """`rows @ matrix`, a few rows at a time. Given more, BLAS starts threads that spin on the other cores."""
    step = _MULTIPLICATIONS_AT_ONCE // matrix.size
    if len(rows) <= step:
        return np.asarray(rows @ matrix)
    return np.concatenate([rows[start : start + step] @ matrix for start in range(0, len(rows), step)])


class Network:
    """A block's features give it a state. In each round it tells its neighbourhoods something of that state,
    hears the mean of what their blocks told, and changes its state. The last state gives its chance.
    """

    def __init__(self, weights: dict[str, Numbers]) -> None:
        self.weights = weights

    def chances(self, features: Numbers, means: Means) -> Numbers:
        """For each row of a `feature_table`, the chance that its block is content."""
        return self.trace(self.standardised(features), means).chances

    def standardised(self, features: Numbers) -> Numbers:
        """In standard deviations from the mean of the training pages, and no more than five."""
        return np.asarray(((features - self.weights["mean"]) / self.weights["deviation"]).clip(-5, 5))

    def trace(self, inputs: Numbers, means: Means) -> Trace:
        weights = self.weights
        states = [np.maximum(product(inputs, weights["read"]) + weights["read bias"], 0)]
        heard = []
        for tell, hear, bias in zip(weights["tell"], weights["hear"], weights["hear bias"], strict=True):
            told = product(states[-1], tell).reshape(-1, MESSAGE_SIZE)
            heard.append(means(told).reshape(len(inputs), -1))
            states.append(np.maximum(states[-1] + product(heard[-1], hear) + bias, 0))
        odds = product(states[-1], weights["judge"]) + weights["judge bias"]
        return Trace(1 / (1 + np.exp(-odds.clip(-15, 15))), states, heard)
