"""Words as numbers, so that all the words of a page are found and weighed at once."""

import string
from typing import NamedTuple

import numpy as np

from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.network import product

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
_CASES = bytes(chr(byte).isalpha() + chr(byte).isupper() if byte < 128 else 0 for byte in range(256))
"""2 for a capital of ASCII, 1 for a small letter, and 0 for any other byte."""
_LEXICON_BITS = 18
USES = 2
"""How many weights a word of a name or a text has in each genre."""
LONG_WORD = 256**4
"""The code of a word of five bytes or more is at least this."""


class Words(NamedTuple):
    """The words of several texts. A code is a word's first eight bytes, in lower case, with 0 for digits."""

    codes: Numbers
    owners: Numbers
    """For each word, which of the texts it is from."""

    def pairs(self) -> "Words":
        """Each word joined to the one before it in its text. A text's first word is joined to nothing."""
        codes, owners = self
        paired = codes.copy()
        paired[1:] += codes[:-1] * (owners[1:] == owners[:-1]) * _MIXER
        return Words(paired * _MIXER, owners)

    def only(self, is_wanted: Numbers) -> "Words":
        places = is_wanted.nonzero()[0]
        return Words(self.codes.take(places), self.owners.take(places))

    def openings(self, length: int) -> Numbers:
        """For each word, whether it is among the first `length` of its text."""
        is_early = np.ones(len(self.owners), bool)
        is_early[length:] = self.owners[length:] != self.owners[:-length]
        return is_early

    def joined(self, other: "Words") -> "Words":
        return Words(np.concatenate([self.codes, other.codes]), np.concatenate([self.owners, other.owners]))


def words_of(texts: list[bytes]) -> Words:
    """A word is a run of letters, of digits or of signs."""
    line = _line_of(texts)
    kinds = np.frombuffer(line.translate(_KINDS), np.uint8)
    return _words_at(texts, line, kinds, kinds[1:] != kinds[:-1])


def words_of_names(names: list[bytes]) -> Words:
    """`sideBar-left2` gives `side`, `bar` and `left`."""
    line = _line_of(names)
    cases = np.frombuffer(line.translate(_CASES), np.uint8)
    return _words_at(names, line, cases, (cases[1:] > cases[:-1]) | (cases[1:] == 0))


def _line_of(texts: list[bytes]) -> bytes:
    """A space before each text, and enough after the last that eight bytes can be read from any word."""
    return b" ".join([b"", *texts, b" " * 7])


def _words_at(texts: list[bytes], line: bytes, kinds: Numbers, is_edge: Numbers) -> Words:
    """`kinds` is 0 for the bytes of `line` between words. `is_edge` says after which bytes to cut it."""
    is_in_word = kinds > 0
    starts = (is_edge & is_in_word[1:]).nonzero()[0]
    ends = (is_edge & is_in_word[:-1]).nonzero()[0]
    eight_bytes: Numbers = np.ndarray(len(line) - 8, "<u8", line.translate(_FOLDED), offset=1, strides=(1,))
    codes = eight_bytes[starts] & _FIRST_BYTES.take(ends - starts, mode="clip")
    counts = starts.searchsorted((np.fromiter(map(len, texts), np.intp, len(texts)) + 1).cumsum())
    counts[1:] -= counts[:-1].copy()
    return Words(codes, np.arange(len(texts)).repeat(counts))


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
        known = (self.codes.take(rows) == words.codes).nonzero()[0]
        return rows.take(known), words.owners.take(known)

    def weigh(self, rows: Numbers, genres: Numbers) -> Numbers:
        """For each use of the lexicon, a weight for each of these rows, blended from the genres' weights."""
        blend = np.zeros((USES, len(genres), USES), np.float32)
        for use in range(USES):
            blend[use, :, use] = genres
        weights = self.weights.take(rows, axis=0).reshape(len(rows), USES * len(genres))
        return product(weights, blend.reshape(-1, USES)).T
