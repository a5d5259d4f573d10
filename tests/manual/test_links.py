"""The links between the pages of the manual."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.processes import REPO

PAGES = sorted([*REPO.glob("*.md"), *REPO.glob("docs/**/*.md")])


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def relative_links(page):
    inline = [child for token in parsed(page) for child in token.children or ()]
    targets = [urlsplit(each.attrs.get("href") or each.attrs.get("src") or "none:") for each in inline]
    return [target for target in targets if not target.scheme]


def anchors(page):
    """The ids that GitHub gives the page's headings."""
    tokens, found = parsed(page), set()
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            words = "".join(child.content for child in tokens[place + 1].children)
            anchor = stem = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{stem}-{repeats}"
            found.add(anchor)
    return found


def leads_somewhere(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    return target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))


def broken_links(page):
    return [link.geturl() for link in relative_links(page) if not leads_somewhere(page, link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_leads_somewhere(page):
    assert broken_links(page) == []


def test_a_missing_file_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `x`, twice\n\n[a](#the-x-twice) [b](a.md#no) ![c](no.png)\n\n| h |\n|---|\n| [d](no.md) |"
    )
    assert broken_links(page) == ["a.md#no", "no.png", "no.md"]


def test_the_readme_lists_every_page():
    listed = {link.path for link in relative_links(REPO / "README.md")}
    assert {f"docs/{page.name}" for page in REPO.glob("docs/*.md")} - listed == set()
