"""Telling when the HTML that a server sent is not yet the page."""

import re
from itertools import chain, islice

from turbohtml import Element

from crawler.content.boilerplate import size, subtract
from crawler.content.challenge import is_challenge
from crawler.content.document import UNSEEN, Document, body_of

__all__ = ["is_challenge", "is_shell"]

# Characters of text outside the boilerplate.
_PLENTY, _LITTLE, _NEXT_TO_NONE = 400, 200, 50

_NOT_CONTENT = (
    "footer, nav, header, noscript, :is([class*=cookie], [class*=footer], [class*=menu]):not(html, body)"
)
_APP_ROOTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #q-app, #react-root, #app-root, #application,"
    "#swagger-ui, app-root, redoc, router-view, [ng-view], [ui-view], [data-reactroot], main, [role=main]"
)
_SLOTS = "div[id], section[id], ul[id], tbody[id], table[id], article, div[class]"
_MEDIA = "img, video, iframe, embed, object, input, textarea"
_RUNS = re.compile(r"\s*(?:module|(?:text|application)/(?:x-)?(?:java|ecma)script.*|text/babel)?\s*", re.I)
_TRACKER = re.compile(
    r"analytics|googletag|gtag|dataLayer|adsbygoogle|plausible|matomo|piwik|_paq|fbq\(|fbevents|hotjar"
    r"|clarity\.ms|segment\.(?:com|io)|cloudflareinsights|/cdn-cgi/|statcounter|goatcounter|umami|usefathom"
    r"|metrika|hm\.baidu|/gtm\.js|/ga\.js|getFullYear|lastModified|createElement\(.script",
    re.IGNORECASE,
)
_DRAWS = re.compile(
    r"document\.write|\.(?:inner|outer)HTML\s*\+?=|\.(?:textContent|innerText)\s*\+?=|insertAdjacent"
    r"|\.(?:append|appendChild|prepend|replaceChildren|html|render|mount|attachShadow)\(|createRoot\("
)
_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enable|turn on|activate|requires?|needs?|without) javascript(?! to view the comments)"
    r"|javascript (?:is |must be |needs to be )?(?:required|disabled|enabled|not available)",
    re.IGNORECASE,
)
_WAITING = re.compile(r"\b(?:loading|please wait)\b", re.IGNORECASE)


def is_shell(document: Document) -> bool:
    """Whether a page needs its scripts to show its content."""
    if not document.tree.select_one("script") or _has_prose(document):
        return False
    scripts = document.tree.select("script")
    if not any(map(_may_draw, scripts)):
        return False
    body = body_of(document).remove(f"{UNSEEN}, svg")
    fallback = " ".join(" ".join(part.text for part in body.select("noscript:not(noscript *)")).split())
    length = size(subtract(body.remove("noscript")))
    if length >= _LITTLE or len(fallback) >= 2 * _PLENTY:
        return False
    text = " ".join(body.text.split())
    if _ASKS_FOR_SCRIPTS.search(f"{text} {fallback}") or _has_empty(body, _APP_ROOTS):
        return True
    if any(_DRAWS.search(script.text) for script in filter(_may_draw, scripts)):
        return True
    if length >= _NEXT_TO_NONE:
        return False
    blank = not length and not body.select_one(_MEDIA)
    return blank or bool(_WAITING.search(text)) or _has_empty(body, _SLOTS)


def _has_prose(document: Document) -> bool:
    """The quick way out for an ordinary page: its first paragraphs or items already hold plenty of text."""
    length = 0
    others = islice(document.tree.iter_elements(("li", "td", "pre")), 300)
    for block in chain(document.tree.select("p")[:300], others):
        if (
            (text := len(block.text)) > 40
            and not block.closest(_NOT_CONTENT)
            and not block.select_one("script")
        ):
            length += text
            if length >= _PLENTY:
                return True
    return False


def _may_draw(script: Element) -> bool:
    """Whether a script is code, and more than a counter, a tag's loader or a footer's date."""
    if not _RUNS.fullmatch((script.attr("type") or "").strip()):
        return False
    code = script.attr("src") or script.text.strip()
    return bool(code) and (len(code) > 2000 or not _TRACKER.search(code))


def _has_empty(body: Element, selector: str) -> bool:
    """Whether a match holds nothing, or only a word about loading."""
    return any(
        (not (text := slot.text.strip()) or (len(text) < _NEXT_TO_NONE and _WAITING.search(text)))
        and not slot.select_one(_MEDIA)
        for slot in body.select(selector)[:100]
    )
