"""Words as numbers, so that all the words of a page are found and weighed at once."""

import re
import string
from typing import NamedTuple

import numpy as np

from crawler.content.classifier.boxes import Numbers, running_total

_FOLDED = bytes.maketrans(
    (string.ascii_uppercase + string.digits).encode(), (string.ascii_lowercase + "0" * 10).encode()
)
_SPACE, _LETTER, _DIGIT, _SIGN = range(4)
_KINDS = bytes(
    _LETTER if byte > 127 or chr(byte).isalpha() else _DIGIT if chr(byte).isdigit() else _SIGN * (byte > 32)
    for byte in range(256)
)
_FIRST_BYTES = np.array([256**length - 1 for length in range(9)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_ONLY_LETTERS = bytes(
    byte if byte < 128 and chr(byte).isalpha() else byte * (byte == 10) for byte in range(256)
)
_HUMP = re.compile(rb"[A-Z](?<=[a-z].)")
LONG_WORD = 256**4
"""The code of a word of five bytes or more is at least this."""


class Words(NamedTuple):
    """The words of several texts. A code is a word's first eight bytes, in lower case, with 0 for digits."""

    codes: Numbers
    owners: Numbers
    """For each word, which of the texts it is from."""

    def with_pairs(self, first: int) -> "Words":
        """These, and each two that follow one another among the `first` words of a text."""
        codes, owners = self
        is_pair = owners[1:] == owners[:-1]
        is_pair[first:] &= owners[first:-1] != owners[: max(len(owners) - first - 1, 0)]
        pairs = (codes[:-1][is_pair] * _MIXER + codes[1:][is_pair]) * _MIXER
        return Words(np.concatenate([codes, pairs]), np.concatenate([owners, owners[1:][is_pair]]))

    def spread(self, texts: Numbers, owners: Numbers) -> "Words":
        """The words of each of these `texts`, given to the owner at the same place in `owners`."""
        counts = np.bincount(self.owners)
        by_text = self.codes[self.owners.argsort(kind="stable")]
        lengths = counts[texts]
        shifts = counts.cumsum()[texts] - lengths.cumsum()
        return Words(by_text[np.arange(lengths.sum()) + shifts.repeat(lengths)], owners.repeat(lengths))


def words_of(texts: list[bytes]) -> Words:
    """A word is a run of letters, of digits or of signs."""
    joined = b" " + b" ".join(texts) + b" " * 8
    kinds = np.frombuffer(joined.translate(_KINDS), np.uint8)
    edges = np.flatnonzero(kinds[1:] != kinds[:-1]) + 1
    is_word = kinds[edges[:-1]] != _SPACE
    starts, ends = edges[:-1][is_word], edges[1:][is_word]
    eight_bytes: Numbers = np.ndarray(len(joined) - 7, "<u8", joined.translate(_FOLDED), strides=(1,))
    first_words = starts.searchsorted(running_total(np.array(list(map(len, texts))) + 1).astype(np.intp))
    owners = np.arange(len(texts)).repeat(np.diff(first_words))
    return Words(eight_bytes[starts] & _FIRST_BYTES[np.minimum(ends - starts, 8)], owners)


def words_of_names(names: list[str]) -> Words:
    """`sideBar-left2` gives `side`, `bar` and `left`."""
    joined = "\n".join([name.replace("\n", " ") for name in names]).encode().translate(_ONLY_LETTERS)
    return words_of(_HUMP.sub(lambda capital: b" " + capital[0], joined).split(b"\n"))


class Lexicon:
    """A row of weights for each known word."""

    def __init__(self, codes: Numbers, weights: Numbers) -> None:
        self.codes = codes
        self.weights = weights
        # A hash table of 2**20 places. Of the few words that share a place, only one is ever found.
        self._rows = np.zeros(2**20, np.uint16)
        self._rows[self._places(codes)] = np.arange(len(codes))

    @staticmethod
    def _places(codes: Numbers) -> Numbers:
        return np.asarray((codes * _MIXER) >> np.uint64(44)).view(np.int64)

    def find(self, words: Words) -> tuple[Numbers, Numbers]:
        """The rows of the known words, and their owners."""
        rows = self._rows[self._places(words.codes)]
        known = np.flatnonzero(self.codes.take(rows) == words.codes)
        return rows[known], words.owners[known]

    def weigh(self, rows: Numbers, mixture: Numbers) -> Numbers:
        """One weight for each of these rows, blended from its columns."""
        return np.asarray(np.einsum("ij,j->i", self.weights.take(rows, axis=0), mixture))
