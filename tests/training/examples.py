"""Turning pages into labelled blocks, by the same steps as a crawl takes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crawler.content.classifier.features import PageFeatures
from crawler.content.document import Document
from crawler.content.main_content import outline_of
from tests.training import labels

_SUITE_WEIGHTS = {"wcxb": 1, "snippets": 2.5, "articles": 2, "manuals": 0.8, "wiki": 10}
SAMPLED_WEIGHT = 0.02
"""For fitting words, lighter blocks are sampled in proportion to their weight."""


@dataclass
class Example:
    """A page with a label, a weight and a count of words for each block."""

    site: str
    genre: str
    page: PageFeatures
    labels: np.ndarray
    weights: np.ndarray
    words: np.ndarray
    f1_weight: float
    """How much the page's F1 counts: nothing, if only a few of its labels are known."""

    @cached_property
    def rows(self):
        """A sample of the blocks."""
        draws = np.random.default_rng(len(self.labels)).random(len(self.labels))
        return np.flatnonzero(draws * SAMPLED_WEIGHT < self.weights)


def document_of(sample):
    return Document(sample.html, sample.url or "https://unknown.test/")


def _spaced_text(block):
    """A block's text, with a space between its cells or lines, as a true text has."""
    if any(next(node.iter_elements(("br", "td", "li"), include_self=True), None) for node in block.nodes):
        return " ".join(" ".join(node.strings) or node.text for node in block.nodes)
    return block.text


def label(sample, outline, texts):
    """A label and a weight for each block."""
    if sample.suite == "snippets":
        return labels.by_passages(texts, *sample.truth)
    if sample.suite in ("manuals", "wiki"):
        content, clutter = sample.truth
        nodes = [block.nodes[0] for block in outline.blocks]
        nodes = [node if hasattr(node, "tag") else node.parent for node in nodes]
        return labels.by_membership(
            texts, [bool(node.closest(content) and not node.closest(clutter)) for node in nodes]
        )
    return labels.by_true_text(texts, sample.truth)


def example_of(sample):
    """None for a page that has nothing to teach."""
    document = document_of(sample)
    outline = outline_of(document)
    if len(outline.blocks) < 2:
        return None
    texts = [_spaced_text(block) for block in outline.blocks]
    values, weights = label(sample, outline, texts)
    weight = _SUITE_WEIGHTS[sample.suite]
    example = Example(
        sample.site,
        sample.genre,
        PageFeatures(outline, document),
        values,
        weights * weight,
        words=np.array([len(labels.words_of(text)) + 1 for text in texts]),
        f1_weight=0 if sample.suite == "snippets" else min(weight, 2) * min(weights @ values / 0.2, 1),
    )
    return example if len(example.rows) else None
