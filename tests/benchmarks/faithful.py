"""How a built site's Markdown differs from what Chromium shows.

    unshare --net sh -c 'ip link set lo up && python -m tests.benchmarks.faithful FOLDER SELECTOR WORK'

FOLDER is served and crawled, and twenty of the stored pages, evenly spread, are opened in the browser. The
namespace keeps their scripts off the network. SELECTOR names the site's main content. Line numbers and
language labels of code are taken out of the browser's view, since they are dropped on purpose.

WORK keeps the crawl, the browser's views, screenshots and differences.tsv. A later run with the same WORK
only converts the stored HTML again.
"""

import argparse
import functools
import json
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

import cmarkgfm
import turbohtml
from playwright.sync_api import sync_playwright

from crawler.content.document import Document
from crawler.formats.render import render
from crawler.model.options import Options
from crawler.output.read.reader import read

PAGES = 20
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+")
_APART = "br, td, th, sup, sub"
_VIEW = """async (selector) => {
    await window.MathJax?.startup?.promise;
    const all = (root, what) => [...root.querySelectorAll(what)].filter(each => each.checkVisibility());
    const main = document.querySelector(selector) ?? document.body;
    const formulas = [...window.MathJax?.startup?.document?.math ?? []].map(each => each.math);
    for (const each of document.querySelectorAll("mjx-container")) each.replaceWith(" ");
    for (const each of document.querySelectorAll(".linenos, .line-numbers-wrapper, .lang")) each.remove();
    for (const each of document.querySelectorAll("details")) each.open = true;
    for (const each of document.querySelectorAll("sup, sub")) { each.before(" "); each.after(" "); }
    const rows = all(main, "tr:has(> * + *):not(:has(table, pre))");
    return {
        formulas,
        page: document.body.innerText,
        main: main.innerText,
        code: all(main, "pre, div.fragment").map(each => each.innerText),
        headings: all(main, "h1, h2, h3, h4, h5, h6").map(each => each.innerText),
        rows: rows.map(each => each.innerText),
    };
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def crawl(seed, folder):
    command = ["crawl", seed, "-o", str(folder), "--max-pages", "40", "--min-delay-seconds", "0"]
    command += ["--format", "html", "--format", "markdown", "--format", "fit-markdown"]
    subprocess.run([sys.executable, "-m", "crawler", *command], check=False)
    records = read(folder)
    pages = sorted((page for page in records if "converted_from" not in page), key=lambda page: page["url"])
    count = min(PAGES, len(pages))
    return [pages[index * len(pages) // count] for index in range(count)]


def look(folder, start, selector, work):
    """Crawl the site, and give each chosen page's record with what the browser shows of it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    pages = crawl(f"http://127.0.0.1:{server.server_port}/{start}", work / "crawl")
    with sync_playwright() as playwright:
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        tab = playwright.chromium.launch(executable_path=program).new_page()
        tab.set_default_timeout(120_000)
        for number, page in enumerate(pages):
            tab.goto(page["final_url"])
            if number % 5 == 2:
                tab.screenshot(path=work / f"{number}.png")
            page["view"] = tab.evaluate(_VIEW, selector)
    return pages


def words(text):
    return _WORD.findall(text.lower())


def lines(code):
    return tuple(line.rstrip() for line in code.replace("\xa0", " ").splitlines() if line.strip())


def read_markdown(markdown, formulas):
    """What a reader of Markdown makes of it, in the shape of the browser's view."""
    found = []
    for formula in formulas:
        spaced = r"\s*".join(map(re.escape, "".join(formula.split())))
        markdown, count = re.subn(rf"(\$\$?)\s*{spaced}\s*\1", " ", markdown, count=1)
        found += [formula] * count
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    body = turbohtml.parse(html).select_one("body")
    for element in body.select(_APART):
        element.insert_after(turbohtml.Text(" "))
    return {
        "formulas": found,
        "text": body.text,
        "code": [each.text for each in body.select("pre")],
        "headings": [each.text for each in body.select("h1, h2, h3, h4, h5, h6")],
        "rows": [each.text for each in body.select("tr")],
    }


def unmatched(ours, theirs):
    """The words of `ours` that `theirs` has too few of, as passages, each after the two words before it."""
    spare, pairs = Counter(ours) - Counter(theirs), set(pairwise(theirs))
    passages, last = [], -2
    for index, word in enumerate(ours):
        is_in_place = tuple(ours[index - 1 : index + 1]) in pairs and tuple(ours[index : index + 2]) in pairs
        if spare[word] > 0 and not is_in_place:
            spare[word] -= 1
            if index > last + 1:
                passages.append(f"({' '.join(ours[max(index - 2, 0) : index])})")
            passages[-1] += f" {word}"
            last = index
    return passages


def compare(page, totals, differences):
    view = page["view"]
    made = render(Document.stored(page), Options(formats=["markdown", "fit-markdown"]))
    for name, part in ("markdown", "page"), ("fit_markdown", "main"):
        ours = read_markdown(made[name], view["formulas"])
        shown, written = words(view[part]), words(ours["text"])
        totals[name].update(
            words=len(shown),
            lost=(Counter(shown) - Counter(written)).total(),
            added=(Counter(written) - Counter(shown)).total(),
        )
        missed = {"lost": unmatched(shown, written), "added": unmatched(written, shown)}
        for kind in "code", "headings", "rows", "formulas":
            key = {"code": lines, "formulas": str}.get(kind, lambda text: " ".join(words(text)))
            wanted = Counter(filter(None, map(key, view[kind])))
            missed[kind] = list((wanted - Counter(map(key, ours[kind]))).elements())
            totals[name].update({kind: wanted.total(), f"{kind} kept": wanted.total() - len(missed[kind])})
        differences += [(name, kind, page["url"], each) for kind in missed for each in missed[kind]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("selector")
    parser.add_argument("work", type=Path)
    parser.add_argument("--start", default="", help="the path of the first page, if it is not index.html")
    arguments = parser.parse_args()
    views = arguments.work / "views.json"
    if not views.exists():
        seen = look(arguments.folder, arguments.start, arguments.selector, arguments.work)
        views.write_text(json.dumps(seen))
    totals, differences = {"markdown": Counter(), "fit_markdown": Counter()}, []
    pages = json.loads(views.read_text())
    for page in pages:
        compare(page, totals, differences)
    (arguments.work / "differences.tsv").write_text(
        "".join("\t".join(map(str, row)) + "\n" for row in differences)
    )
    for name, total in totals.items():
        kept = [
            f"{kind} {total[f'{kind} kept']}/{total[kind]}"
            for kind in ("code", "headings", "rows", "formulas")
        ]
        counts = [f"{kind} {total[kind]}" for kind in ("words", "lost", "added")]
        print(f"{name}, {len(pages)} pages:", ", ".join(counts + kept))


if __name__ == "__main__":
    main()
