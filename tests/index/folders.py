"""Output folders with pages of given text."""

import dataclasses
import shutil

from tests.output.folders import CRAWL, fill, page


def article(name, markdown, title=None):
    return page(name, html=None, title=title or name, fit_markdown=markdown)


def write(folder, pages, *, crawl_id="id-1", options=CRAWL.options, **layout):
    """Make `folder` hold these pages, given as Markdown by name. Its search index stays."""
    draft = folder.with_name("draft")
    records = [article(name, markdown) for name, markdown in pages.items()]
    fill(draft, records, crawl=dataclasses.replace(CRAWL, id=crawl_id, options=options), **layout)
    shutil.copytree(draft, folder, dirs_exist_ok=True)
    shutil.rmtree(draft)
    return folder
