"""Whether pages built on npm's libraries for endless lists and lazy loading are stored whole, by default.

Each library has a page with a short footer and one with a tall footer. Those in tuned/ were used to work on
the scrolling. Those in aside/ were kept for the score.
"""

import contextlib
import json
import re
import shutil
import subprocess
from pathlib import Path

from crawler.browser.programs import find_program
from tests.benchmarks import nginx
from tests.benchmarks.measure import CRAWLER, run, scratch
from tests.support.processes import lines

SOURCES = Path(__file__).parent
SETS = ("tuned", "aside")
_BATCHES, _BATCH_SIZE = 5, 10
_FOOTER_HEIGHTS = (0, 3000)
_PAGE = """<!doctype html><title>List</title>
    <style>p {{height: 120px}} section {{min-height: 2500px}}</style>
    <h1>A list</h1><div id=root></div><footer style="height: {footer}px"></footer>
    <script type=module src=/{name}.js></script>"""


def _bundle(packages, names, root):
    shutil.copytree(SOURCES, packages, dirs_exist_ok=True)
    if not (packages / "node_modules").is_dir():
        install = ["npm", "install", "--ignore-scripts", "--legacy-peer-deps", "--silent"]
        subprocess.run(install, cwd=packages, check=True)
    flags = ["--bundle", "--minify", "--format=esm", "--jsx=automatic", "--log-level=error"]
    bundler = [packages / "node_modules/.bin/esbuild", *flags, "--outbase=.", f"--outdir={root}"]
    subprocess.run([*bundler, *(f"{name}.jsx" for name in names)], cwd=packages, check=True)


def _write_batches(root):
    """Each batch as JSON, and as HTML that links to the next."""
    for folder in ("items", "batch"):
        (root / folder).mkdir()
    for number in range(_BATCHES):
        items = [f"Item {_BATCH_SIZE * number + place}." for place in range(_BATCH_SIZE)]
        (root / f"items/{number}").write_text(json.dumps(items))
        rows = "".join(f"<p>{item}</p>" for item in items)
        link = f"<nav><a class=next href=/batch/{number + 1}>Next</a></nav>" if number + 1 < _BATCHES else ""
        part = f"<turbo-frame id=batch{number}><div class=list>{rows}</div>{link}</turbo-frame>"
        (root / f"batch/{number}").write_text(f"<div>{part}</div>")


@contextlib.contextmanager
def _served(packages, names):
    """The URL of each page, by its name and the height of its footer."""
    with scratch() as root:
        _bundle(packages, names, root)
        _write_batches(root)
        paths = {(name, footer): f"{name}-{footer}.html" for name in names for footer in _FOOTER_HEIGHTS}
        for (name, footer), path in paths.items():
            (root / path).write_text(_PAGE.format(name=name, footer=footer))
        types = "types { text/html html; text/javascript js; } location /batch/ { default_type text/html; }"
        with nginx.serve(nginx.files(root) + types, 1) as sites:
            yield {page: f"{sites.origins[0]}/{path}" for page, path in paths.items()}


def score(packages, set_name):
    """Print the pages of one set that lack items, and how many are whole. `packages` is a folder for npm."""
    names = [f"{set_name}/{path.stem}" for path in sorted((SOURCES / set_name).glob("*.jsx"))]
    with _served(packages, names) as urls, scratch() as folder:
        flags = "--max-depth=0", "--min-delay-seconds=0", "--keep-duplicates", "-o", folder / "out"
        run(*CRAWLER, "crawl", *urls.values(), *flags, env={"CRAWLER_CHROMIUM": find_program()})
        stored = {page["url"]: page["html"] for page in lines(folder / "out/pages.jsonl")}
    whole = 0
    for (name, footer), url in urls.items():
        items = len(set(re.findall(r"Item \d+\.", stored.get(url, ""))))
        if items == _BATCHES * _BATCH_SIZE:
            whole += 1
        else:
            print(f"{name}, with a footer of {footer} pixels: {items} items")
    print(f"{set_name}: {whole} of {len(urls)} pages whole", flush=True)
