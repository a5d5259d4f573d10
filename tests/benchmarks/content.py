"""How good and how fast content extraction is: python -m tests.benchmarks.content"""

import gzip
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import turbohtml
from markdown_it import MarkdownIt

from crawler.content.document import Document
from crawler.content.links import anchor_texts
from crawler.content.relevance import BestFirst
from crawler.formats.render import render
from crawler.model.options import Options
from tests.training import data

ARTICLES = Path(__file__).resolve().parents[3] / "shared/suites/pages"
PYTHON = Path("/usr/share/doc/python3.11/html")
POSTGRES = Path("/usr/share/doc/postgresql-doc-15/html")
SITE = "https://manual.test/"

_FIT = Options(formats=["fit-markdown"])
_TARGET = re.compile(r'\]\((?:<[^>\n]*>|(?:\\.|[^\s()\\]|\([^\s()]*\))*)(?: "(?:\\.|[^"\\])*")?\)')


def articles():
    """Each page of the article benchmark as its URL, its HTML and its true text."""
    truths = json.loads((ARTICLES / "ground-truth.json").read_bytes())
    for name, truth in truths.items():
        html = gzip.decompress((ARTICLES / "html" / f"{name}.html.gz").read_bytes()).decode()
        yield truth["url"], html, truth["articleBody"]


def manual(root, pattern="**/*.html"):
    """The URL and HTML of each page of an installed manual."""
    return [
        (f"{SITE}{path.relative_to(root)}", path.read_text("utf-8")) for path in sorted(root.glob(pattern))
    ]


def fit(url, html):
    return render(Document(html, url), _FIT)["fit_markdown"]


def shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(len(words) - 3, bool(words))))


def without_targets(markdown):
    return _TARGET.sub("]", markdown)


def article_f1(pairs):
    """F1 of (text, true text) pairs, by the article benchmark's own metric."""
    precisions, recalls = [], []
    for text, truth in pairs:
        predicted, true = shingles(text), shingles(truth)
        shared = (predicted & true).total()
        if predicted:
            precisions.append(shared / predicted.total())
        if true:
            recalls.append(shared / true.total())
    precision, recall = fmean(precisions), fmean(recalls)
    return 2 * precision * recall / (precision + recall)


def code_blocks(pages):
    """How many <pre> blocks a CommonMark parser reads back unchanged from fit-markdown, and of how many."""
    parser, kept, total = MarkdownIt().disable("inline"), 0, 0
    for url, html in pages:
        true = Counter(pre.text.strip("\n") for pre in turbohtml.parse(html).select("pre"))
        tokens = parser.parse(fit(url, html)) if true else []
        fenced = Counter(token.content.strip("\n") for token in tokens if token.type == "fence")
        kept, total = kept + (true & fenced).total(), total + true.total()
    return kept, total


def first_pages(rank, count=50):
    """The paths that a crawl of the Python manual fetches first, with the queue ordered by `rank`."""
    queue, seen, fetched = [(0, 0, 0, f"{SITE}index.html")], {f"{SITE}index.html"}, []
    while queue and len(fetched) < count:
        queue.sort()
        _, _, depth, url = queue.pop(0)
        fetched.append(url.removeprefix(SITE))
        for link, text in anchor_texts(Document((PYTHON / fetched[-1]).read_text("utf-8"), url)).items():
            if link not in seen and link.endswith(".html") and (PYTHON / link.removeprefix(SITE)).is_file():
                seen.add(link)
                queue.append((rank(link, text, depth + 1), len(seen), depth + 1, link))
    return fetched


def asyncio_pages(rank):
    """How many of the library/asyncio* pages are among the first 50, and how many there are."""
    found = sum(path.startswith("library/asyncio") for path in first_pages(rank))
    return found, len(list(PYTHON.glob("library/asyncio*.html")))


def milliseconds(pages, *formats):
    """CPU time a page, parsing and outlinks included: the best of three runs."""
    options, runs = Options(formats=formats), []
    for _ in range(3):
        start = time.process_time()
        for url, html in pages:
            document = Document(html, url)
            _ = document.outlinks, render(document, options)
        runs.append(time.process_time() - start)
    return min(runs) * 1000 / len(pages)


def beside_trafilatura(pages):
    """CPU time a page from HTML to main content as Markdown: ours, and trafilatura's in its fast mode."""
    import trafilatura

    def theirs(url, html):
        return trafilatura.extract(html, fast=True, include_comments=False, output_format="markdown")

    for extract in fit, theirs:
        extract(*pages[0])  # which loads what it needs
        start = time.process_time()
        for url, html in pages:
            extract(url, html)
        yield (time.process_time() - start) * 1000 / len(pages)


def main():
    sets = {"PostgreSQL manual": manual(POSTGRES), "Python manual": manual(PYTHON)}
    if ARTICLES.is_dir():
        sets["articles"] = [(url, html) for url, html, _ in articles()]
    print("code blocks, Python: {} of {}".format(*code_blocks(sets["Python manual"])))
    print("code blocks, PostgreSQL: {} of {}".format(*code_blocks(sets["PostgreSQL manual"])))
    for name, rank in ("best-first", BestFirst("asyncio").rank), ("bfs", lambda url, text, depth: depth):
        print("asyncio pages among the first 50, {}: {} of {}".format(name, *asyncio_pages(rank)))
    if ARTICLES.is_dir():
        sets["WCXB"] = [(page.url or SITE, page.html) for page in data.wcxb(ARTICLES.parent)][::5]
    for name, pages in sets.items():
        print(
            "{}: main content {:.2f} ms a page, trafilatura {:.2f}".format(name, *beside_trafilatura(pages))
        )
        for formats in ("html",), ("markdown", "links", "metadata"), ("fit-markdown",):
            print(f"{name}, {' + '.join(formats)}: {milliseconds(pages, *formats):.2f} ms a page")


if __name__ == "__main__":
    main()
