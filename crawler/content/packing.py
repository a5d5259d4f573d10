"""Joining small pieces of text into runs of a bounded size, at cuts that an edit elsewhere does not move.

Filling each run to the brim would let one added word shift every later cut. Instead, each gap between two
pieces has a strength that depends only on the text beside it. A stretch that is too long is cut at its
strongest gap, and so on, so whether a gap is cut depends on nothing further away than one run's size.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

_OPENING = 24
"""A gap's strength comes first from this many characters after it, so most edits leave it as it is."""
_SMALL_SHARE = 5


class Piece(NamedTuple):
    text: str
    gap: str = ""
    """What stands between it and the piece before, unless a cut falls there."""
    preference: int = 0
    """How good a place that gap is for a cut. It outweighs all else."""
    offset: int = 0
    """Where in the page it comes from."""


def pack(pieces: Sequence[Piece], size: int) -> list[Piece]:
    """The pieces joined into runs of at most `size` characters. No piece may be longer than that."""
    if not pieces:
        return []
    ends = [0, *accumulate(len(piece.gap) + len(piece.text) for piece in pieces)]

    def length(first: int, stop: int) -> int:
        return ends[stop] - ends[first] - len(pieces[first].gap)

    cuts = [0]
    spans = _spans([_strength(piece, number) for number, piece in enumerate(pieces)])
    needed = [gap for gap in range(1, len(pieces)) if length(*spans[gap]) > size]
    for gap, following in pairwise([*needed, len(pieces)]):
        is_beside_scrap = min(length(cuts[-1], gap), length(gap, following)) < size // _SMALL_SHARE
        if not is_beside_scrap or length(cuts[-1], following) > size:
            cuts.append(gap)
    return [_joined(pieces[first:stop]) for first, stop in pairwise([*cuts, len(pieces)])]


def _strength(piece: Piece, number: int) -> tuple[int, ...]:
    """Among equal pieces, the lowest set bit of their number spreads the cuts evenly."""
    text = piece.text.encode()
    return piece.preference, xxh3_64_intdigest(text[:_OPENING]), xxh3_64_intdigest(text), number & -number


def _spans(strengths: Sequence[tuple[int, ...]]) -> list[list[int]]:
    """For each gap, the nearest stronger gaps on its two sides: the stretch in which it is the strongest."""
    spans = [[0, len(strengths)] for _ in strengths]
    unbeaten: list[int] = []
    for gap in range(1, len(strengths)):
        while unbeaten and strengths[unbeaten[-1]] < strengths[gap]:
            spans[unbeaten.pop()][1] = gap
        if unbeaten:
            spans[gap][0] = unbeaten[-1]
        unbeaten.append(gap)
    return spans


def _joined(pieces: Sequence[Piece]) -> Piece:
    first = pieces[0]
    text = "".join([first.text, *(piece.gap + piece.text for piece in pieces[1:])])
    return Piece(text, first.gap, first.preference, first.offset)
