"""Whether a large site of short, similar pages under one shape of URL is crawled whole.

    python -m tests.benchmarks.similar [--pages N]

Every page has the same title, heading and menu, and differs in one number and its links. Each also links to a
`noindex` page of another shape, so that the crawl has misses to learn from.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.crawling import path_and_query
from tests.support.processes import lines
from tests.support.site import Reply, Site, status

FORMS = ("/item/{}", "/?id={}")
_QUICK = ("--min-delay-seconds=0", "--max-concurrent-per-domain=32", "--workers=1")
_MENU = "".join(f"<li>A long line of an unmarked menu, number {number}" for number in range(12))


def catalogue(form, pages):
    async def handle(hit):
        if hit.path == "/robots.txt":
            return status(404)
        if hit.path.startswith("/send"):
            return Reply("<meta name=robots content=noindex>Send to a friend")
        number = int(re.sub(r"\D", "", hit.path) or 0)
        children = range(number * 20 + 1, min(number * 20 + 21, pages))
        targets = ["/", f"/send?id={number}&to=friend", *map(form.format, children)]
        links = "".join(f'<a href="{target}">See</a> ' for target in targets)
        return Reply(f"<title>Shop</title><h1>Shop</h1><ul>{_MENU}</ul><p>Stock: {number}</p>{links}")

    return handle


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=50_000)
    pages = parser.parse_args().pages
    for form in FORMS:
        with Site() as site, tempfile.TemporaryDirectory() as folder:
            site.fallback = catalogue(form, pages)
            command = [sys.executable, "-m", "crawler", "crawl", site.url(), "-o", folder]
            subprocess.run([*command, *_QUICK], check=True, capture_output=True)
            stored = {path_and_query(page["url"]) for page in lines(Path(folder) / "link_graph.jsonl")}
            missing = {"/", *map(form.format, range(1, pages))} - stored
            figures = f"{len(stored):,} stored, {len(missing):,} missing, {len(site.hits):,} requests"
            print(f"{form}: {figures}", flush=True)


if __name__ == "__main__":
    main()
