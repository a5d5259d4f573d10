"""The pages that the main-content model is trained and scored on. See docs/main-content.md."""

import gzip
import io
import random
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import tldextract
import zstandard

FOLDS = 5
MANUALS = {
    "python3.11/html": ("div.body", "nav"),
    "postgresql-doc-15/html": ("body", ".navheader, .navfooter"),
    "python-sympy-doc/html": ("article", "nav"),
    "python-mpmath-doc/html": ("div.body", "nav"),
    "libeigen3-dev/html": (".headertitle, .contents", ".toc"),
    "libcommons-math3-java/api": (".header, [class$=Container]", "nav"),
    "nodejs/api": ("#apicontent", "nav"),
    "octave/octave.html": ("body", "div.header, .nav-panel"),
    "mkdocs/html": ("[role=main]", "nav"),
    "git-doc": ("#header, #content", "nav"),
    "apache2-doc/manual/en": ("#page-content", ".toplang, #quickview, .top"),
    "libglib2.0-doc/glib": ("body", "table.navigation, .footer"),
    "libgtk-4-doc/gtk4": ("#main", "nav"),
    "../cppreference/doc/html/en": ("#firstHeading, #mw-content-text", ".t-navbar, #toc, .editsection"),
    "racket/guide": (".main", ".navsettop, .navsetbottom, .versionbox"),
    "libghc-aeson-doc/html": ("#content", "#table-of-contents, #alphabet"),
    "python-django-doc/html": ("#yui-main", "nav"),
    "python-pandas-doc/html": ("main", ".prev-next-area"),
    "sqlite3": ("body", ".nosearch"),
}
"""Folders of Debian's /usr/share/doc, each with selectors for its content and for clutter within that."""
_PAGES_OF_A_MANUAL = 32
_split_host = tldextract.TLDExtract(suffix_list_urls=())


@dataclass(frozen=True)
class Sample:
    """A page and what is known of it: a true text, passages `with` and `without`, or a manual's selectors."""

    suite: str
    genre: str
    url: str
    html: str
    truth: Any

    @property
    def site(self):
        """The name without its suffix, so that example.com and shop.example.de are one site."""
        return _split_host(self.url or "").domain

    @property
    def fold(self):
        """From 1 to FOLDS, or 0 for the sixth of the sites that is set aside and never tuned on."""
        return zlib.crc32(self.site.encode()) % (FOLDS + 1)


def _lines(path):
    with path.open("rb") as file:
        reader = zstandard.ZstdDecompressor(max_window_size=2**27).stream_reader(file)
        yield from map(orjson.loads, io.BufferedReader(reader))


def wcxb(suites):
    for path in sorted(suites.glob("wcxb/*.jsonl.zst")):
        for page in _lines(path):
            yield Sample("wcxb", page["type"], page["url"], page["html"], page["main_content"] or "")


def snippets(suites):
    for page in _lines(suites / "snippets/pages.jsonl.zst"):
        yield Sample("snippets", "article", page["url"], page["html"], (page["with"], page["without"]))


def articles(suites):
    for name, truth in orjson.loads((suites / "pages/ground-truth.json").read_bytes()).items():
        html = gzip.decompress((suites / f"pages/html/{name}.html.gz").read_bytes()).decode()
        yield Sample("articles", "article", truth["url"], html, truth["articleBody"])


def manuals(docs):
    """A few pages of each manual, its front page among them."""
    for folder, selectors in MANUALS.items():
        paths = sorted((docs / folder).glob("**/*.html"))
        paths = [path for path in paths if 2500 < path.stat().st_size < 200_000]  # the smallest only redirect
        if not paths:
            raise FileNotFoundError(f"{docs / folder} has no manual")
        random.Random(0).shuffle(paths)
        paths.sort(key=lambda path: path != docs / folder / "index.html")
        site = folder.removeprefix("../").partition("/")[0].replace(".", "-")
        for path in paths[:_PAGES_OF_A_MANUAL]:
            url = f"https://{site}.org/{path.relative_to(docs / folder)}"
            yield Sample("manuals", "documentation", url, path.read_text("utf-8"), selectors)


def wiki():
    """Short articles as MediaWiki 1.39 serves them, without scripts. Its own lines outweigh their text."""
    for path in sorted(Path(__file__).with_name("mediawiki").glob("*.html")):
        url, selectors = f"https://mediawiki.org/wiki/{path.stem}", ("h1, .mw-parser-output", "nav")
        yield Sample("wiki", "article", url, path.read_text("utf-8"), selectors)


def suites_in(suites):
    """The pages of the three published sets."""
    for read in wcxb, snippets, articles:
        yield from read(suites)
