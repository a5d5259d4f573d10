"""The sets of blocks that the network looks at together with each block."""

import numpy as np

from crawler.content.classifier.boxes import Numbers, running_total
from crawler.content.classifier.features import PageFeatures

KINDS = ("previous", "next", "parent", "grandparent", "region", "section", "page", "same markup")


def _runs(keys: Numbers) -> tuple[Numbers, Numbers]:
    """Where the run of each key would start and end, if the keys were sorted."""
    counts = np.bincount(keys)
    ends = counts.cumsum()[keys]
    return ends - counts[keys], ends


class Neighbourhoods:
    """Each block has one neighbourhood of each of the `KINDS`, and a *slot* for each: `block * 8 + kind`.

    `line` lists all slots in an order in which every neighbourhood is one stretch, from `starts[slot]` up to
    `ends[slot]`. One running total along it gives all their means, however deep the page is. `weights` has a
    number for each place on the line: a long block counts for more.
    """

    def __init__(self, page: PageFeatures) -> None:
        count, boxes = len(page.sizes), page.boxes
        places = np.arange(count)
        by_markup = page.groups.argsort(kind="stable")
        stretches = [
            (np.maximum(places - 1, 0), places),
            (places + 1, np.minimum(places + 2, count)),
            *((boxes.starts[box], boxes.ends[box]) for box in page.around.values()),
            _runs(page.heading_over),
            (np.zeros(count, np.intp), np.full(count, count)),
            _runs(page.groups),
        ]
        kinds = np.arange(len(KINDS))
        blocks = np.array([*[places] * (len(KINDS) - 1), by_markup])
        self.line = (blocks * len(KINDS) + kinds[:, None]).ravel()
        self.weights = np.sqrt(np.minimum(page.sizes, 400))[blocks.ravel()]
        self.starts, self.ends = (np.array(stretches).transpose(1, 2, 0) + kinds * count).reshape(2, -1)
        totals = running_total(self.weights)
        self.totals = np.maximum(totals[self.ends] - totals[self.starts], 1)
        """For each slot, the weight of its neighbourhood."""

    def means(self, values: Numbers) -> Numbers:
        """Given a row for each slot, the mean of the rows of each slot's neighbourhood."""
        totals = np.zeros((len(values) + 1, values.shape[1]))
        (values.take(self.line, axis=0) * self.weights[:, None]).cumsum(axis=0, out=totals[1:])
        sums = totals.take(self.ends, axis=0) - totals.take(self.starts, axis=0)
        return np.asarray(sums / self.totals[:, None], np.float32)
