"""Fitting the word weights and the network to labelled pages."""

import io
import zlib

import numpy as np

from crawler.content.classifier.evidence import genre_chances
from crawler.content.classifier.model import NETWORK, WEIGHT_STEPS, feature_table
from tests.training.descent import fit_network
from tests.training.lexicons import fit_words

CREDIT = (
    "Trained on WCXB by Murrough Foley (CC BY 4.0), on trafilatura's evaluation set by Adrien Barbaresi and "
    "contributors (Apache 2.0), on Scrapinghub's article extraction benchmark (MIT), on manuals that "
    "Debian packages, and on pages of our own wiki. See docs/main-content.md."
)
INNER_FOLDS = 5


def train(examples, seed=0):
    """The packed model."""
    words, tables = words_and_tables(examples)
    return pack(words, fit_network(examples, tables, seed))


def words_and_tables(examples):
    """The word weights, and each example's `feature_table`.

    The tables hold what word weights say of sites that they were not fitted to, since that is what the
    network will be given in use.
    """
    folds = [zlib.crc32(each.site.encode()) % INNER_FOLDS for each in examples]
    subsets = [np.array(folds) != fold for fold in range(INNER_FOLDS + 1)]  # the last is all of them
    *inner_words, words = fit_words(examples, subsets)
    tables = []
    for each, fold in zip(examples, folds, strict=True):
        genres = genre_chances(each.page, inner_words[fold].clues)
        tables.append(feature_table(each.page, inner_words[fold], genres))
    return words, tables


def pack(words, network):
    arrays = {NETWORK + name: values.astype(np.float32) for name, values in network.weights.items()}
    for name, lexicon in words._asdict().items():
        arrays[f"{name} codes"] = lexicon.codes
        arrays[f"{name} weights"] = (lexicon.weights * WEIGHT_STEPS).astype(np.int16)
    file = io.BytesIO()
    np.savez_compressed(file, credit=CREDIT, **arrays)
    return file.getvalue()
