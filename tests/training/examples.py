"""Turning pages into labelled blocks, by the same steps as a crawl takes."""

from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.outline import Outline
from crawler.content.document import Document
from crawler.formats.source import PageSource
from crawler.model.options import Options
from tests.training import labels
from tests.training.fit import Example

_SUITE_WEIGHTS = {"wcxb": 1, "snippets": 1.5, "articles": 2, "manuals": 0.7}
_OPTIONS = Options(formats=["fit-markdown"])


def source_of(sample):
    return PageSource(Document(sample.html, sample.url or "https://unknown.test/"), _OPTIONS)


def label(sample, outline):
    """A label and a weight for each block."""
    texts = [block.text for block in outline.blocks]
    if sample.suite == "snippets":
        return labels.by_passages(texts, *sample.truth)
    if sample.suite == "manuals":
        content, clutter = sample.truth
        nodes = [block.nodes[0] for block in outline.blocks]
        nodes = [node if hasattr(node, "tag") else node.parent for node in nodes]
        return labels.by_membership(
            texts, [bool(n.closest(content) and not n.closest(clutter)) for n in nodes]
        )
    return labels.by_true_text(texts, sample.truth)


def example_of(sample):
    """None for a page that has nothing to teach."""
    source = source_of(sample)
    outline = Outline(source.linked_body, source.document.url)
    if len(outline.blocks) < 2:
        return None
    values, weights = label(sample, outline)
    page = PageFeatures(outline, source.document)
    example = Example.sampled(sample.site, sample.genre, page, values, weights * _SUITE_WEIGHTS[sample.suite])
    return example if len(example.rows) else None
