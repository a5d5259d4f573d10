"""How often the `text` format runs two words together, or splits one, where a page's markup has no space.

    python -m tests.benchmarks.word_gaps FOLDER

FOLDER has WCXB's pages, as for the benchmark of real pages. A seam is a place in a line where two text nodes
touch with a letter or digit on each side. The page's true text says whether a space belongs there, if it has
the characters around the seam. It holds only the main content, so most seams are not judged.
"""

import argparse
import itertools
import re
import zlib
from collections import Counter
from pathlib import Path

from turbohtml import Element, Text

from crawler.content.document import Document
from crawler.formats.render import render
from crawler.model.options import Options
from tests.benchmarks.real_sites import HALVES
from tests.training.data import _lines

_CONTEXT, _LEAST_CONTEXT = 10, 6
_BLOCKS = frozenset({
    "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header",
    "hr", "legend", "li", "main", "nav", "ol", "p", "section", "summary", "table", "td", "th", "tr", "ul",
})  # fmt: skip
_SKIPPED = frozenset({"script", "style", "svg", "select", "math", "pre", "sup", "sub"})


class Spacing:
    """A text without its white space, and the places where that was."""

    def __init__(self, text):
        words = text.split()
        self._joined = "".join(words)
        self._gaps = set(itertools.accumulate(map(len, words)))

    def has_gap(self, before, after):
        """None if the text lacks these characters, or has them both ways."""
        places = [
            match.start() + len(before) for match in re.finditer(re.escape(before + after), self._joined)
        ]
        answers = {place in self._gaps for place in places}
        return answers.pop() if len(answers) == 1 else None


def texts_and_breaks(element):
    """The texts under an element, with None at each end of a line."""
    for child in element.children:
        if isinstance(child, Text) and child.data:
            yield child.data
        elif isinstance(child, Element) and child.tag in _SKIPPED:
            yield None
        elif isinstance(child, Element):
            edge = [None] if child.tag in _BLOCKS else []
            yield from itertools.chain(edge, texts_and_breaks(child), edge)


def seams(document):
    """The characters before and after each distinct seam, without white space."""
    found = set()
    for is_line, run in itertools.groupby(texts_and_breaks(document.tree), bool):
        line = list(run) if is_line else []
        for index in range(1, len(line)):
            if (line[index - 1][-1] + line[index][0]).isalnum():
                before = "".join("".join(line[max(index - _CONTEXT, 0) : index]).split())[-_CONTEXT:]
                after = "".join("".join(line[index : index + _CONTEXT]).split())[:_CONTEXT]
                found.add((before, after))
    return sorted(seam for seam in found if len("".join(seam)) >= _LEAST_CONTEXT)


def judge(document, true_text):
    """Each seam that both texts have, as its outcome and its characters."""
    truth = Spacing(true_text)
    wanted = {seam: gap for seam in seams(document) if (gap := truth.has_gap(*seam)) is not None}
    if not wanted:
        return
    ours = Spacing(render(document, Options(formats=["text"]))["text"])
    for seam, gap in wanted.items():
        if (our_gap := ours.has_gap(*seam)) is not None:
            outcomes = ("run together", "kept apart") if gap else ("kept whole", "split")
            yield outcomes[our_gap], seam


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", action="store_true", help="print each seam that is wrong")
    arguments = parser.parse_args()
    totals = {half: Counter() for half in HALVES}
    for path in sorted(arguments.folder.glob("*.jsonl.zst")):
        for page in _lines(path):
            half = HALVES[zlib.crc32((page["url"] or "//").split("/")[2].encode()) % 2]
            document = Document(page["html"].encode(errors="replace").decode(), "https://site.test/")
            for outcome, seam in judge(document, page["main_content"] or ""):
                totals[half][outcome] += 1
                if arguments.list and outcome in ("run together", "split"):
                    print(half, page["id"], outcome, "|".join(seam))
    for half, total in totals.items():
        print(f"{half} half:", ", ".join(f"{outcome} {count}" for outcome, count in sorted(total.items())))


if __name__ == "__main__":
    main()
