"""The rate over a crawl's life, from the times in its records."""

import heapq
import itertools

from crawler.api.native import shapes
from crawler.api.native.catalogue.table import Catalogue

_MOST_STEPS = 72
_STEP_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400)
_LEAST_BREAK_SECONDS = 600
_MOST_BREAKS = 4


def rate(catalogue: Catalogue, began: int, now: int | None) -> shapes.Rate:
    """Pages and failures in equal steps of time. `now` is given while the crawl runs.

    A crawl that went on after a long break has several stretches, so the break does not flatten the rest.
    """
    pages, failures = (_by_second(catalogue, kind, began) for kind in ("stored", "failed"))
    seconds = sorted({began, *pages, *failures, now or began})
    spans = _spans(seconds)
    length = sum(map(len, spans))
    step = next((each for each in _STEP_SECONDS if length <= each * _MOST_STEPS), length // _MOST_STEPS)
    stretches: list[shapes.Stretch] = [
        {
            "start": span.start,
            "end": span.stop,
            "pages": _in_steps(pages, span, step),
            "failures": _in_steps(failures, span, step),
        }
        for span in spans
    ]
    return {"stepSeconds": step, "stretches": stretches}


def _by_second(catalogue: Catalogue, kind: str, began: int) -> dict[int, int]:
    """A page from before `began` is one that a refresh did not have to download."""
    query = "SELECT second, count(*) FROM urls WHERE kind = ? AND second >= ? GROUP BY second"
    return dict(catalogue.database.execute(query, (kind, began)).fetchall())


def _spans(seconds: list[int]) -> list[range]:
    """From the first second to the last, less the longest breaks."""
    breaks = [pair for pair in itertools.pairwise(seconds) if pair[1] - pair[0] >= _LEAST_BREAK_SECONDS]
    longest = sorted(heapq.nlargest(_MOST_BREAKS, breaks, key=lambda pair: pair[1] - pair[0]))
    firsts = [seconds[0], *(after for _, after in longest)]
    lasts = [*(before for before, _ in longest), seconds[-1]]
    return [range(first, last + 1) for first, last in zip(firsts, lasts, strict=True)]


def _in_steps(by_second: dict[int, int], span: range, step: int) -> list[int]:
    counts = [0] * len(span[::step])
    for second, count in by_second.items():
        if second in span:
            counts[(second - span.start) // step] += count
    return counts
