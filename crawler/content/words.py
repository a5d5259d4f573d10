"""Text in any script as words that can be compared, whatever their case, accents or English ending."""

import re
import unicodedata
from collections.abc import Iterable

import Stemmer  # type: ignore[import-not-found, unused-ignore]

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, where spaces do not mark where a word ends.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(f"[{_UNSPACED}]+")
# \w leaves out the vowel signs of Indic scripts. The ending is for C++ and C#.
_WORD = re.compile(r"[\w\u0900-\u0963\u0966-\u0dff]+(?:\+\+|(?<=\b[cf])#)?")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")


def _fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return text.casefold().replace("_", " ")


def stems(words: Iterable[str]) -> list[str]:
    """Each word's English Snowball stem. A stemmer is cheap to make, and must not be shared by threads."""
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(words)
    return stems


def split(text: str) -> tuple[list[str], list[str]]:
    """The words of a text, and its runs of unspaced script."""
    text = _fold(text)
    runs = [] if text.isascii() else _RUN.findall(text)
    return _WORD.findall(_RUN.sub(" ", text) if runs else text), runs


def pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
