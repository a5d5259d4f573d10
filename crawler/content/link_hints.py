"""What a page's markup says about its links: which act, which lead on through a listing, which it is."""

import re
from typing import NamedTuple

from crawler.content.document import Document
from crawler.content.links import link_text, rel_of
from crawler.urls import series
from crawler.urls.normalise import resolve

_ACTING = (
    "a[data-method]:not([data-method=get i]), a[data-turbo-method]:not([data-turbo-method=get i]),"
    "a[hx-post], a[hx-delete], a[data-confirm], a[data-turbo-confirm]"
)
_HINTED = f"a[rel~=nofollow i], a[onclick*='confirm('], {_ACTING}"
_ONWARD_WORD = r"next|older|newer|previous|prev|earlier|later|more|weiter|suivante?|siguiente|下一页|次へ"
_ONWARD_TEXT = re.compile(
    rf"\W*(?:(?:load|show|view|see) )?(?:{_ONWARD_WORD})"
    r"(?: (?:page|posts|entries|results|articles|items|\d+))?\W*"
    r"|\s*[«»‹›←→<>]{1,2}\s*",
    re.IGNORECASE,
)
_ONWARD = ".next, .next > a, .older, .older > a, [rel~=next i], [rel~=prev i]"
_HEADER_LINK = re.compile(r'<([^<>]*)>[^<]*?;\s*rel\s*=\s*"?([\w ]+)', re.IGNORECASE)
_DESTROYS = re.compile(r"delete|remove|log ?out|sign ?out|cancel", re.IGNORECASE)


class Relations(NamedTuple):
    canonical: str | None
    neighbours: list[str]
    """The next page and the previous one."""


def relations(document: Document, link_header: str = "") -> Relations:
    """What the page's <link> elements name, and its Link header (RFC 8288)."""
    canonical, neighbours = None, []
    for target, rel in _HEADER_LINK.findall(link_header):
        names, url = rel.lower().split(), resolve(target.partition("#")[0], document.url)
        if url and "canonical" in names:
            canonical = canonical or url
        elif url and ("next" in names or "prev" in names):
            neighbours.append(url)
    for link in document.tree.select("link[rel~=canonical i], link[rel~=next i], link[rel~=prev i]"):
        if (href := link.attr("href")) and (url := document.outlink(href)):
            if "canonical" in rel_of(link):
                canonical = canonical or url
            else:
                neighbours.append(url)
    return Relations(canonical, neighbours)


class Hints(NamedTuple):
    """Both hold members of `document.outlinks`."""

    acting: set[str]
    """A script would send these as a form, or ask the visitor first."""
    suspicious: set[str]


def hints(document: Document) -> Hints:
    found, marked = Hints(set(), set()), set()
    for anchor in document.tree.select(_HINTED):
        if url := document.outlink(anchor.attr("href") or ""):
            asks_first = "confirm(" in (anchor.attr("onclick") or "")
            acts = anchor.matches(_ACTING) or (asks_first and _DESTROYS.search(anchor.html))
            (found.acting if acts else found.suspicious).add(url)
            if acts:
                marked.add(anchor)
    if marked:  # the URL that deletes a thing may well be the one that shows it
        plain = (anchor.attr("href") for anchor in document.anchors if anchor not in marked)
        found.acting.difference_update(document.outlink(href) for href in plain if href)
    return found


def pagination(document: Document) -> set[str]:
    """The members of `document.outlinks` that lead to other pages of the same listing."""
    found = set()
    for anchor in document.anchors:
        if (href := anchor.attr("href")) and (url := document.outlink(href)):
            text = link_text(anchor)
            is_numbered = text.isdigit() and series.differs_in_numbers(url, document.url)
            is_onward = anchor.matches(_ONWARD) or _ONWARD_TEXT.fullmatch(text)
            if is_numbered or is_onward or series.is_other_page_of(url, document.url):
                found.add(url)
    return found
