"""How much of a PDF's text is kept, and how fast: python -m tests.benchmarks.documents

Each manual is scored against its own HTML edition, by the share of that edition's four-word runs which the
PDF's text has. The time is CPU time from the file's bytes to its Markdown, best of three. The time that
PDFium takes to give the bare text is beside it, since machines differ.
"""

import gzip
import re
import time
from pathlib import Path

import pypdfium2
import turbohtml

from crawler.content.documents import pdf
from crawler.formats.render import render
from crawler.memory import tune_for_pages
from crawler.model.options import Options

REFERENCE, POLICY = Path("/usr/share/debian-reference"), Path("/usr/share/doc/debian-policy")
MANUALS = {
    "debian-reference-en": (REFERENCE / "debian-reference.en.pdf", REFERENCE, "*.en.html"),
    "debian-policy": (POLICY / "policy.pdf.gz", POLICY / "policy.html", "*.html"),
}
_NAVIGATION = "script, style, .navheader, .navfooter, [role=navigation], [role=search], .footer"


def four_word_runs(text):
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


def runs_of_html_edition(folder, pattern):
    runs = set()
    for path in folder.glob(pattern):
        body = turbohtml.parse(path.read_text("utf-8")).select_one("body")
        runs |= four_word_runs(body.remove(_NAVIGATION).to_text())
    return runs


def best_seconds(work):
    seconds = []
    for _ in range(3):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return min(seconds)


def measure(path, folder, pattern):
    body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    def read():
        return pdf.read(body, "application/pdf", "https://manual.test/manual.pdf")

    seconds = best_seconds(lambda: render(read(), Options(formats=["markdown"])))
    bare = best_seconds(
        lambda: [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(body)]
    )
    document = read()
    pages = len(document.tree.select("[data-page]"))
    kept = four_word_runs(render(document, Options(formats=["text"]))["text"])
    wanted = runs_of_html_edition(folder, pattern)
    return pages, len(kept & wanted) / len(wanted), 1000 * seconds / pages, 1000 * bare / pages


def main():
    tune_for_pages()  # as the processes that read documents do
    print("| Manual | Pages | Four-word runs kept | CPU ms a page | For bare text |\n|---|---|---|---|---|")
    for name, files in MANUALS.items():
        pages, share, milliseconds, bare = measure(*files)
        print(f"| {name} | {pages} | {share:.3f} | {milliseconds:.1f} | {bare:.1f} |")


if __name__ == "__main__":
    main()
