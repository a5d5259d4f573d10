"""Four script apps from npm, with the PostgreSQL manual as their text. Page N ends in `last_words(N)`."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from crawler.content.document import Document
from crawler.formats.render import markdown_of_document
from crawler.model.options import Options
from tests.benchmarks import nginx
from tests.benchmarks.measure import scratch

SOURCES = Path(__file__).parent / "apps"
_DIFFERENT_TEXTS = 100
_SHELLS = {
    "react": "<div id=root></div><script src=/manual.js></script>",
    "docsify": """<link rel=stylesheet href=/pure.css><div id=app></div>
        <script>$docsify = {loadSidebar: true, subMaxLevel: 2}</script>
        <script src=/docsify.min.js></script>""",
    "swagger": """<link rel=stylesheet href=/swagger-ui.css><div id=swagger-ui></div>
        <script src=/swagger-ui-bundle.js></script><script>SwaggerUIBundle({
            url: `/specs/${location.pathname.split('/')[2]}.json`, dom_id: '#swagger-ui', validatorUrl: null
        })</script>""",
    "redoc": """<div id=redoc></div><script src=/redoc.standalone.js></script>
        <script>Redoc.init(`/specs/${location.pathname.split('/')[2]}.json`, {}, redoc)</script>""",
}
_PACKAGED = (
    "docsify/lib/docsify.min.js",
    "docsify/lib/themes/pure.css",  # the one theme that loads no fonts from elsewhere
    "redoc/bundles/redoc.standalone.js",
    "swagger-ui-dist/swagger-ui-bundle.js",
    "swagger-ui-dist/swagger-ui.css",
)
_LOCATIONS = """types { text/html html; text/css css;
        text/javascript js; application/json json; text/markdown md; }
    location /react/ { try_files /react/index.html =404; }
    location /redoc/ { try_files /redoc/index.html =404; }
    location /swagger/ { try_files /swagger/index.html =404; }"""


class App(NamedTuple):
    path: str
    """Of a page, with {} for its number."""
    selector: str
    """It matches once the content is drawn."""


APPS = {
    "react": App("/react/{}", "main p"),
    "docsify": App("/docsify/#/page{}", "article.markdown-section p"),
    "swagger": App("/swagger/{}", ".opblock-summary-description"),
    "redoc": App("/redoc/{}", "[data-section-id] h2"),
}


def last_words(number):
    return f"Here ends page {number}."


def install(folder):
    """Put the apps' packages into `folder`, unless they are there."""
    if not (folder / "node_modules").is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCES / "package.json", folder)
        subprocess.run(["npm", "install", "--ignore-scripts", "--silent"], cwd=folder, check=True)


def _texts():
    """Pages of the manual of a usual size, as Markdown."""
    files = sorted(nginx.MANUALS["postgresql"].glob("*.html"))
    for path in [path for path in files if 8_000 < path.stat().st_size < 40_000][:_DIFFERENT_TEXTS]:
        document = Document(path.read_text(), "http://127.0.0.1/")
        yield markdown_of_document(document, Options(exclude_tags=("img", "object")))


def _write_page(root, number, text, pages):
    paragraphs = [*text.split("\n\n"), last_words(number)]
    neighbours = [(number + step) % pages for step in range(1, 21)]
    (root / f"data/{number}.json").write_text(
        json.dumps({"paragraphs": paragraphs, "neighbours": neighbours})
    )
    (root / f"docsify/page{number}.md").write_text("\n\n".join(paragraphs))
    operations = {
        f"/items/{place}": {"get": {"summary": summary[:80], "responses": {}}}
        for place, summary in enumerate(paragraphs[-10:])
    }
    spec = {"openapi": "3.0.0", "info": {"title": f"API {number}", "version": "1"}, "paths": operations}
    (root / f"specs/{number}.json").write_text(json.dumps(spec))


@contextlib.contextmanager
def served(packages, pages):
    """The origin of a site that has each app with this many pages. `packages` is a folder for `install`."""
    install(packages)
    with scratch() as root:
        for name in ("data", "specs", *_SHELLS):
            (root / name).mkdir()
        for name, shell in _SHELLS.items():
            (root / name / "index.html").write_text(f"<!doctype html><title>{name}</title>{shell}")
        for name in _PACKAGED:
            shutil.copy(packages / "node_modules" / name, root)
        bundler = [
            packages / "node_modules/.bin/esbuild",
            "--bundle",
            "--minify",
            "--loader=jsx",
            "--jsx=automatic",
        ]
        source = (SOURCES / "manual.jsx").read_bytes()
        (root / "manual.js").write_bytes(subprocess.check_output(bundler, input=source, cwd=packages))
        texts = list(_texts())
        for number in range(pages):
            _write_page(root, number, texts[number % len(texts)], pages)
        (root / "docsify/README.md").write_text("# The manual")
        sidebar = "".join(f"- [Page {number}](page{number}.md)\n" for number in range(min(pages, 100)))
        (root / "docsify/_sidebar.md").write_text(sidebar)
        with nginx.serve(nginx.files(root) + _LOCATIONS, 1) as sites:
            yield sites.origins[0]
