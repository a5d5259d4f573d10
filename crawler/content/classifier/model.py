"""The trained model, and running it with numpy alone."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.choice import BlockChoice, decide
from crawler.content.classifier.evidence import GENRES, WordWeights, genre_chances, word_columns
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.neighbourhoods import Neighbourhoods
from crawler.content.classifier.network import Network, compressed
from crawler.content.classifier.words import Lexicon

MODEL_FILE = Path(__file__).with_name("model.npz")
NETWORK = "network "
"""How the names of the network's arrays start."""
WEIGHT_STEPS = 64
"""The weights of words are stored as whole numbers of 64ths, so that the file is small."""


def feature_table(page: PageFeatures, weights: WordWeights, genres: Numbers) -> Numbers:
    """What the network reads: a row for each block and a column for each feature."""
    columns = [*page.columns.values(), *word_columns(page, weights, genres).values()]
    traits = [*page.traits.values(), *genres]
    table = np.empty((len(columns) + len(traits), len(page.sizes)), np.float32)
    table[: len(columns)] = columns
    table[len(columns) :] = np.array(traits)[:, None]
    return compressed(table).T


@dataclass(frozen=True)
class Model:
    """The weights of words give a first guess, which the network corrects from the shape of the page."""

    words: WordWeights
    network: Network

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """From a numpy archive, which holds arrays and no pickles."""
        with np.load(io.BytesIO(packed)) as arrays:
            lexicons = [
                Lexicon(arrays[f"{name} codes"], arrays[f"{name} weights"].astype(np.float32) / WEIGHT_STEPS)
                for name in WordWeights._fields
            ]
            weights = {
                name.removeprefix(NETWORK): arrays[name] for name in arrays if name.startswith(NETWORK)
            }
        return cls(WordWeights(*lexicons), Network(weights))

    def judge(self, page: PageFeatures) -> BlockChoice:
        genres = genre_chances(page, self.words.clues)
        chances = self.network.chances(feature_table(page, self.words, genres), Neighbourhoods(page).means)
        is_manual = page.traits["manual"] or genres[GENRES.index("documentation")] > 0.5
        is_article = genres[GENRES.index("article")] > 0.7
        return decide(page, chances, is_manual=bool(is_manual), is_article=bool(is_article))


@cache
def trained_model() -> Model:
    return Model.unpack(MODEL_FILE.read_bytes())
