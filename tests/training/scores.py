"""Scoring a model beside trafilatura, by each data set's published metric."""

import logging
import re
from collections import Counter
from statistics import fmean
from typing import NamedTuple

import trafilatura
import turbohtml
from markdown_it import MarkdownIt

from crawler.content.main_content import main_content
from crawler.content.markdown import write
from tests.benchmarks.content import article_f1, without_targets
from tests.training.data import Sample
from tests.training.examples import document_of
from tests.training.labels import words_of

logging.getLogger("trafilatura").disabled = True
_MARKDOWN = MarkdownIt().enable("table")


class Result(NamedTuple):
    sample: Sample
    texts: dict[str, str]
    """By the name of the extractor."""


def result_of(sample, model):
    if sample.suite not in METRICS:
        return Result(sample, {})
    document = document_of(sample)
    markdown = write(main_content(document, model=model))
    # WCXB asks for rendered text. The others only strip link targets, so `alt` text counts there.
    ours = (
        turbohtml.parse(_MARKDOWN.render(markdown)).text
        if sample.suite == "wcxb"
        else without_targets(markdown)
    )
    theirs = trafilatura.extract(sample.html, include_comments=False)
    return Result(sample, {"Tiptoe": ours, "trafilatura": theirs or ""})


def _word_f1(pairs):
    def of_page(text, truth):
        found, true = Counter(words_of(text)), Counter(words_of(truth))
        return 2 * (found & true).total() / (found.total() + true.total()) if found or true else 1

    return fmean(of_page(*pair) for pair in pairs)


def _passage_f1(pairs):
    def bare(text):
        return " ".join(re.findall(r"[^\W_]+", text))  # Markdown writes emphasis with underscores

    right = wrong = wanted = 0
    for text, (passages, unwanted) in pairs:
        words = bare(text)
        right += sum(bare(passage) in words for passage in passages)
        wrong += sum(bare(passage) in words for passage in unwanted)
        wanted += len(passages)
    return 2 * right / (right + wrong + wanted)


METRICS = {"wcxb": _word_f1, "snippets": _passage_f1, "articles": article_f1}


def report(results):
    for suite, metric in METRICS.items():
        pages = [each for each in results if each.sample.suite == suite]
        groups = {
            "all": pages,
            "five folds": [each for each in pages if each.sample.fold],
            "set aside": [each for each in pages if not each.sample.fold],
        }
        for genre in sorted({each.sample.genre for each in pages}) if suite == "wcxb" else ():
            groups[genre] = [each for each in pages if each.sample.genre == genre]
        for name, group in groups.items():
            figures = [
                f"{tool} {metric([(each.texts[tool], each.sample.truth) for each in group]):.3f}"
                for tool in group[0].texts
            ]
            print(f"{suite}, {name} ({len(group)} pages): {', '.join(figures)}")
