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


def last_marked(is_marked: Numbers) -> Numbers:
    """For each block, the nearest marked block at or before it, or else the first block."""
    return np.maximum.accumulate(np.arange(len(is_marked)) * is_marked)


class Boxes:
    """The tree of boxes above the blocks of an `Outline`.

    A box is a range of blocks, from `starts[box]` up to `ends[box]`. Elements that hold the same blocks make
    one box, so wrappers do not count. Each block has a box to itself, its entry in `leaves`. A box comes
    after all that it holds, and the last box is the whole page and its own parent.
    """

    def __init__(self, outline: Outline) -> None:
        starts, ends = np.array(outline.starts), np.array(outline.ends)
        is_new = np.ones(len(starts), bool)
        is_new[1:] = (starts[1:] != starts[:-1]) | (ends[1:] != ends[:-1])
        self.of_parts: Numbers = is_new.cumsum() - 1
        """The box of each of the outline's parts."""
        self._first_parts = is_new.nonzero()[0]
        self.starts: Numbers = starts[is_new]
        self.ends: Numbers = ends[is_new]
        self.leaves: Numbers = np.flatnonzero(self.ends - self.starts == 1)
        self.count = len(self.starts)
        own = np.arange(self.count)
        # Of the boxes that start before a box ends, those that come after it are its ancestors.
        self.depths: Numbers = np.bincount(self.starts).cumsum()[self.ends - 1] - own - 1
        self.parents = self._find_parents()
        # Each box's ancestor 1, 2, 4... levels up, so that a deep page takes few steps more than a flat one.
        self._jumps = [self.parents]
        for _ in range(1, int(self.depths.max()).bit_length()):
            self._jumps.append(self._jumps[-1][self._jumps[-1]])

    def _find_parents(self) -> Numbers:
        """A box's parent is the next box that is one level higher."""
        keys = self.depths * self.count + np.arange(self.count)
        order = keys.argsort()
        return np.asarray(order[keys[order].searchsorted(keys - self.count)])

    def combined(self, of_parts: Numbers, combine: np.ufunc) -> Numbers:
        """For each box, the values of the outline's parts that make it, combined."""
        return np.asarray(combine.reduceat(of_parts, self._first_parts))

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
        return of_boxes

    def highest(self, is_wanted: Numbers) -> Numbers:
        """For each box, its highest wanted ancestor, or else itself."""
        own = np.arange(self.count)
        return np.maximum(self.inherit(own * is_wanted, np.maximum), own)

    def holds(self, box: int) -> Numbers:
        """For each block, whether it is in the box."""
        is_inside = np.zeros(len(self.leaves), bool)
        is_inside[self.starts[box] : self.ends[box]] = True
        return is_inside

    def distance(self, box: int) -> Numbers:
        """For each block, how many blocks after the box it comes: 0 inside it, and negative before it."""
        places = np.arange(len(self.leaves))
        return np.asarray(places - np.minimum(np.maximum(places, self.starts[box]), self.ends[box] - 1))

    def levels_to(self, box: int) -> Numbers:
        """For each block, how many levels above the box their common ancestor is."""
        holds = (self.starts <= self.starts[box]) & (self.ends >= self.ends[box])
        return np.asarray(self.depths[box] + 1 - self.sum_around(holds))
