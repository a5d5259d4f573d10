"""A page's own content: what is left without its scripts, navigation and footer.

This is far cheaper than a fingerprint, and errs the same way: whatever is in doubt counts as content.
"""

import re
from collections.abc import Collection
from functools import cached_property
from urllib.parse import unquote

import xxhash
from turbohtml import Element

from crawler.content.document import Document, refresh_target
from crawler.urls import series
from crawler.urls.parts import path_of

_NOT_SHOWN = "script:not([type='application/ld+json']), style, input[type=hidden i], img[width='1']"
_FURNITURE = "nav, footer, header, [role=navigation], [role=contentinfo], [role=banner], #footer, .footer"
_CONTENT = "main, [role=main], article"
_QUOTED = "blockquote, figure, pre, code"
_MEDIA = ("img", "source", "video", "audio", "iframe", "frame", "embed", "object", "svg", "area")
_CARRIERS = "[value], [style*='url(']"
# Each starts with fixed text, which is many times quicker to search for.
_RELATIVE_ATTRIBUTE = re.compile(
    r"""="(?:(?<=src=")|(?<=srcset=")|(?<=data=")|(?<=poster="))(?![/"#]|\w+:)"""
)
_RELATIVE_IN_STYLE = re.compile(r"url\((?:'|&quot;)?+(?![/#]|\w+:)")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b\.?"
_CALENDAR = re.compile(
    rf"(?:\b\d\d?(?:st|nd|rd|th|\.)? )?\b{_MONTH}(?: \d\d?(?:st|nd|rd|th)?\b)?,?(?: \d{{4}}\b)?"
    r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\b\d{4}[-/]\d\d?(?:[-/]\d\d?)?\b|\b\d\d?[-./](?:\d\d?[-./])?\d{4}\b"
    r"|\b(?:\d\d? ){27,50}|\b\d+ ?(?:-|\u2013|to) ?\d+ of\b"  # a month's grid; "21-30 of 45"
)
_NUMBER = re.compile(r"\b\d{1,18}\b")


def _has_relative_url(markup: str) -> bool:
    return bool(_RELATIVE_ATTRIBUTE.search(markup) or _RELATIVE_IN_STYLE.search(markup))


def has_relative_media(document: Document) -> bool:
    """Whether the same markup in another folder would show other pictures."""
    # One tag at a time, since the tree has an index of its tags.
    return any(_has_relative_url(element.html) for tag in _MEDIA for element in document.tree.select(tag))


def _is_furniture(box: Element) -> bool:
    """For a match of `_FURNITURE`."""
    heads_a_section = box.tag == "header" and box.closest("section")
    if heads_a_section or box.closest(f"{_CONTENT}, {_QUOTED}"):
        return False
    # An unclosed <nav>, or a wrapper with a misleading name, may have the page inside it.
    return not box.select_one(f"{_CONTENT}, h1")


class OwnContent:
    """Reads `body`, which is the document's or a copy of it, and removes the rest from it in place."""

    def __init__(self, document: Document, body: Element) -> None:
        self._document = document
        self.body = body.remove(_NOT_SHOWN)
        for box in body.select(_FURNITURE):
            if box is not body and _is_furniture(box):
                box.extract()

    @cached_property
    def hrefs(self) -> list[str]:
        """Its links, as written."""
        return [anchor.attr("href") or "" for anchor in self.body.select("a")]

    @cached_property
    def media(self) -> str:
        """All that it shows apart from text: pictures, frames and the values of fields."""
        shown = [element.html for element in self.body.iter_elements(_MEDIA)]
        shown += [f"{each.attr('value')} {each.attr('style')}" for each in self.body.select(_CARRIERS)]
        return "\0".join(shown)

    @property
    def has_relative_media(self) -> bool:
        return _has_relative_url(self.media)

    def digest(self, echoes: Collection[tuple[str, str]] = ()) -> str | None:
        """A hash of the title, text, links and media, or None if there is no text or media to go by.

        `echoes` are replacements to make in the links, where they only repeat the page's own URL.
        """
        text, links = self.body.text, "\0".join(self.hrefs)
        if not self.media and not text.strip():
            return None
        for written, meant in echoes:
            links = links.replace(written, meant)
        refreshes = filter(None, map(refresh_target, self._document.meta("http-equiv", "refresh")))
        parts = [self._document.title or "", text, links, self.media, *refreshes]
        return xxhash.xxh3_128_hexdigest("\1".join(parts).encode())

    def gist(self, series_links: Collection[str] = ()) -> bytes:
        """A hash that the empty pages of a series share: they differ only in date or page number.

        It removes the links to the rest of the series, so it is the last thing to ask for.
        """
        document, links = self._document, []
        own_path, is_dated = path_of(document.url), series.is_dated(document.url)
        for anchor in self.body.select("a"):
            url = document.outlink(anchor.attr("href") or "") or ""
            if url in series_links or (is_dated and url and _is_calendar_page(url)):
                anchor.extract()
            elif url and path_of(url) != own_path and own_path not in unquote(url.partition("?")[2]):
                links.append(url)
        near = {number + step for number in series.numbers_in(document.url) for step in (-1, 0, 1)}
        text = " ".join(" ".join([document.title or "", *self.body.strings]).lower().split()) + " "
        text = _NUMBER.sub(
            lambda number: "" if int(number[0]) in near else number[0], _CALENDAR.sub("", text)
        )
        pictures = [image.attr("src") or "" for image in self.body.select("img")]
        return xxhash.xxh3_64_digest("\0".join([*text.split(), *links, *pictures]).encode())


def _is_calendar_page(url: str) -> bool:
    """As opposed to a file that is named for its date."""
    extension = path_of(url).rpartition("/")[2].partition(".")[2]
    return series.is_dated(url) and extension in (
        "",
        "html",
        "htm",
        "php",
        "asp",
        "aspx",
        "jsp",
        "cgi",
        "ics",
    )
