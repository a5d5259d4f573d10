"""Turning pages into labelled blocks, by the same steps as a crawl takes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.outline import single_spaced
from crawler.content.document import Document
from crawler.content.main_content import outline_of
from crawler.content.readable import tidy_words
from tests.training import labels

_SUITE_WEIGHTS = {"wcxb": 1, "snippets": 2.5, "articles": 2, "manuals": 0.8, "wiki": 10}
_LOSS_WEIGHTS = {
    "wcxb": (1, 0.2), "snippets": (0, 1), "articles": (2, 3), "manuals": (0.8, 1), "wiki": (2, 1),
}  # fmt: skip
"""Of F1 and of the labels. WCXB's labels are the least sure, and snippets have no true text to give an F1."""
SAMPLED_WEIGHT = 0.02
"""For fitting words, lighter blocks are sampled in proportion to their weight."""


@dataclass
class Example:
    """A page with a label and a weight for each block."""

    site: str
    genre: str
    page: PageFeatures
    labels: np.ndarray
    weights: np.ndarray
    words: labels.WordCounts
    f1_weight: float
    entropy_weight: float
    """How much the page's F1 and the labels of its blocks count in the network's loss."""

    @cached_property
    def rows(self):
        """A sample of the blocks."""
        draws = np.random.default_rng(len(self.labels)).random(len(self.labels))
        return np.flatnonzero(draws * SAMPLED_WEIGHT < self.weights)


def document_of(sample):
    return Document(sample.html, sample.url or "https://unknown.test/")


def _spaced_text(nodes):
    """A block's text, with a space between its cells or lines, as a true text has."""
    if any(next(node.iter_elements(("br", "td", "li"), include_self=True), None) for node in nodes):
        return " ".join(" ".join(node.strings) or node.text for node in nodes)
    return single_spaced(" ".join(node.text for node in nodes))


def label(sample, outline, texts):
    """A label and a weight for each block."""
    if sample.suite == "snippets":
        return labels.by_passages(texts, *sample.truth)
    if sample.suite in ("manuals", "wiki"):
        content, clutter = sample.truth
        nodes = [nodes[0] for nodes in outline.nodes]
        nodes = [node if hasattr(node, "tag") else node.parent for node in nodes]
        return labels.by_membership(
            texts, [bool(node.closest(content) and not node.closest(clutter)) for node in nodes]
        )
    return labels.by_true_text(texts, sample.truth)


def example_of(sample):
    """None for a page that has nothing to teach."""
    document = document_of(sample)
    outline = outline_of(document)
    if len(outline.texts) < 2:
        return None
    page = PageFeatures(outline, document)
    tidy_words(outline.root, document)  # labels come from the words as they would be written
    texts = list(map(_spaced_text, outline.nodes))
    values, weights = label(sample, outline, texts)
    truth = sample.truth if isinstance(sample.truth, str) else " ".join(compress(texts, values))
    example = Example(
        sample.site,
        sample.genre,
        page,
        values,
        weights * _SUITE_WEIGHTS[sample.suite],
        labels.WordCounts.of(texts, truth),
        *_LOSS_WEIGHTS[sample.suite],
    )
    return example if len(example.rows) else None
