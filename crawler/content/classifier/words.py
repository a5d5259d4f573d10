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
_LEXICON_BITS = 19
LONG_WORD = 256**4
"""The code of a word of five bytes or more is at least this."""


class Words(NamedTuple):
    """The words of several texts. A code is a word's first eight bytes, in lower case, with 0 for digits."""

    codes: Numbers
    owners: Numbers
    """For each word, which of the texts it is from."""

    def pairs(self, first: int | None = None) -> "Words":
        """Each two words that follow one another in a text, or among its `first` words."""
        codes, owners = self
        is_pair = owners[1:] == owners[:-1]
        if first:
            is_pair[first:] &= owners[first:-1] != owners[: max(len(owners) - first - 1, 0)]
        return Words((codes[:-1][is_pair] * _MIXER + codes[1:][is_pair]) * _MIXER, owners[1:][is_pair])

    def with_pairs(self, first: int) -> "Words":
        """These, and their pairs among the `first` words of a text."""
        return Words(*map(np.concatenate, zip(self, self.pairs(first), strict=True)))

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


def hashed(codes: Numbers, bits: int) -> Numbers:
    """A place for each code in a table of `2**bits`. Counting in such a table is quicker than sorting."""
    return np.asarray((codes * _MIXER) >> np.uint64(64 - bits)).view(np.int64)


class Lexicon:
    """Weights for each known word. The first axis of `weights` is the word, and the last the genre."""

    def __init__(self, codes: Numbers, weights: Numbers) -> None:
        self.codes = codes
        self.weights = weights
        # A hash table. Of the few words that share a place, only one is ever found.
        self._rows = np.zeros(2**_LEXICON_BITS, np.uint16)
        self._rows[hashed(codes, _LEXICON_BITS)] = np.arange(len(codes))

    def find(self, words: Words) -> tuple[Numbers, Numbers]:
        """The rows of the known words, and their owners."""
        rows = self._rows.take(hashed(words.codes, _LEXICON_BITS))
        known = np.flatnonzero(self.codes.take(rows) == words.codes)
        return rows[known], words.owners[known]

    def weigh(self, rows: Numbers, genres: Numbers) -> Numbers:
        """For each use of the lexicon, a weight for each of these rows, blended from the genres' weights."""
        return np.asarray(np.einsum("wug,g->uw", self.weights.take(rows, axis=0), genres))
