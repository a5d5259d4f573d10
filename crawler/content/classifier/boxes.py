"""Arithmetic over all of a page's boxes at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawler.content.classifier.outline import Outline

Numbers = NDArray[Any]
Columns = dict[str, Numbers]
"""Features by name, each with a number for every block."""


def running_total(values: Numbers) -> Numbers:
    """The sum of the values before each place, and last the sum of all."""
    totals = np.zeros(len(values) + 1)
    values.cumsum(out=totals[1:])
    return totals


def shifted(values: Numbers, step: int) -> Numbers:
    """The value `step` places on from each, or 0 past either end."""
    moved = np.zeros(len(values))
    if step > 0:
        moved[:-step] = values[step:]
    else:
        moved[-step:] = values[:step]
    return moved


def last_marked(is_marked: Numbers) -> Numbers:
    """For each block, the nearest marked block at or before it, or else the first block."""
    return np.maximum.accumulate(np.arange(len(is_marked)) * is_marked)


class Boxes:
    """The boxes of an `Outline` as arrays."""

    def __init__(self, outline: Outline) -> None:
        self.starts: Numbers = np.array(outline.starts)
        self.ends: Numbers = np.array(outline.ends)
        self.parents: Numbers = np.array(outline.parents)
        self.leaves: Numbers = np.array(outline.leaves)
        self.count = len(self.starts)
        # Each box's ancestor 1, 2, 4... levels up, so that a deep page takes few steps more than a flat one.
        self._jumps = [self.parents]
        while self._jumps[-1].min() < self.count - 1:
            self._jumps.append(self._jumps[-1][self._jumps[-1]])

    def total(self, of_blocks: Numbers) -> Numbers:
        """For each box, the sum over its blocks."""
        totals = running_total(of_blocks)
        return np.asarray(totals[self.ends] - totals[self.starts])

    def sum_around(self, of_boxes: Numbers) -> Numbers:
        """For each block, the sum over the boxes that hold it."""
        places = len(self.leaves) + 1
        steps = np.bincount(self.starts, of_boxes, places) - np.bincount(self.ends, of_boxes, places)
        return steps[:-1].cumsum()

    def inherit(self, of_boxes: Numbers, combine: np.ufunc) -> Numbers:
        """For each box, its value combined with its ancestors'. A value may be combined more than once."""
        for ancestors in self._jumps:
            of_boxes = combine(of_boxes, of_boxes[ancestors])
        return np.asarray(combine(of_boxes, of_boxes[-1]))

    def highest(self, is_wanted: Numbers) -> Numbers:
        """For each box, its highest wanted ancestor, or else itself."""
        own = np.arange(self.count)
        return np.maximum(self.inherit(own * is_wanted, np.maximum), own)

    def distance(self, box: int) -> Numbers:
        """For each block, how many blocks after the box it comes: 0 inside it, and negative before it."""
        places = np.arange(len(self.leaves))
        return np.asarray(places - places.clip(self.starts[box], self.ends[box] - 1))

    def levels_to(self, box: int) -> Numbers:
        """For each block, how many levels above the box their common ancestor is."""
        holds = (self.starts <= self.starts[box]) & (self.ends >= self.ends[box])
        return np.asarray(holds.sum() - self.sum_around(holds))
