"""Telling a notice that a site is down, which some serve with status 200, from a page."""

import re

import turbohtml

from crawler.content.document import UNSEEN

_MOST_BYTES, _HEADING_BYTES = 128 * 1024, 160
_MOST_TEXT, _MOST_LINKS = 600, 8
_HINT = re.compile(rb"maint|mant|manut|wartung|back|unavail|offline")
"""A quick first test: every heading below has one of these."""
_HEADING = re.compile(
    r"(?:under|down for|closed for|offline for|unavailable for|undergoing|in) (?:\w+ )?maintenance\b"
    r"|be (?:right back|back (?:soon|shortly))|temporarily (?:unavailable|offline)|site (?:is )?offline"
    r"|en maintenance|en mantenimiento|em manutenção|in manutenzione|wartungsarbeiten|wartungsmodus"
)
_BARE_HEADING = re.compile(r"\bmaintenance\b")
_PROMISE = re.compile(r"check back|come back|try again|be (?:right )?back|back (?:soon|shortly|online)")
_WHOLE_SITE = re.compile(r"\b(?:(?:web)?site|we|service|server|system|shop|store)\b|maint|mant|manut|wartung")
"""A product, too, may be temporarily unavailable."""


def is_maintenance_notice(body: bytes) -> bool:
    """Whether an HTML body says only that the site is down for a while."""
    if len(body) > _MOST_BYTES or not (_hints_at_it(body, b"<title") or _hints_at_it(body, b"<h1")):
        return False
    tree = turbohtml.parse(body, positions=False)
    headings = " ".join(" ".join(each.text for each in tree.select("title, h1")).lower().split())
    text = " ".join(" ".join(tree.remove(UNSEEN).strings).lower().split())
    if len(text) > _MOST_TEXT or len(tree.select("a[href]")) > _MOST_LINKS or tree.select_one("pre, code"):
        return False
    if _HEADING.search(headings):
        return bool(_WHOLE_SITE.search(headings))
    return bool(_BARE_HEADING.search(headings) and _PROMISE.search(text))


def _hints_at_it(body: bytes, tag: bytes) -> bool:
    start = body.find(tag)
    return start >= 0 and bool(_HINT.search(body[start : start + _HEADING_BYTES].lower()))
