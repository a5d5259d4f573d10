"""Finding a page's main content.

No one method suits every page. An article is prose among teasers and promotions, and takes a text
classifier. A manual, a thread or a listing is mostly what such a classifier throws away (code, links,
short lines), so there only the known boilerplate goes.
"""

import copy
import re
from collections import Counter

from turbohtml import Element

from crawler.content.article import article_of
from crawler.content.boilerplate import MAIN, size, subtract
from crawler.content.document import Document
from crawler.content.json_ld import subjects

_THREAD = re.compile(r"DiscussionForumPosting|QAPage|FAQPage|Question\b")
_LISTING = re.compile(r"CollectionPage|SearchResultsPage|Product\b")
_ARTICLE = re.compile(r"Article|BlogPosting")
_COMMENTS = "#comments, .comments, .comments-area, #disqus_thread, #respond"
_CONTROLS = "button:not(h1 *, h2 *, h3 *, h4 *, dt *), dialog, [role=dialog], [role=alertdialog]"
_PERMALINK_SIGNS = frozenset({"¶", "#", "§", "🔗", "\u200b"})
_CLEAN = 0.75
_PARAGRAPH, _PROSE = 80, 600
"""The fewest characters in a paragraph of prose, and in an article that does not say it is one."""


def main_content(body: Element, document: Document) -> Element:
    """A copy of the part of a readable body that the page is there for, or failing that all of it."""
    if document.converted_from:
        return body
    page = subtract(copy.copy(body)).remove(_CONTROLS)
    for link in page.select("a[href*='#']"):
        if link.text.strip() in _PERMALINK_SIGNS and not link.closest("pre"):
            link.extract()
    content = _choose(page, document)
    return content if size(content) else body


def _choose(page: Element, document: Document) -> Element:
    region, types = _landmark(page), _types(document)
    if _THREAD.search(types):
        return region
    typed = bool(_ARTICLE.search(types))
    declared = typed or "article" in map(str.lower, document.meta("property", "og:type"))
    if _is_technical(region):
        return _post(region) if declared else region
    if not typed and (_LISTING.search(types) or _is_teasers(region)):
        return region
    if not (declared or _is_prose(region) or len(region.select("article")) == 1):
        return region
    article = article_of(page, document.title or "")
    if article is None:
        return _post(region)
    # With little else in the region, the rest is more often content than clutter.
    return region if not declared and _CLEAN * size(region) < size(article) <= size(region) else article


def _landmark(page: Element) -> Element:
    """The main element, unless the page's text is plainly somewhere else."""
    mains = page.select(f":is({MAIN}):not(:is({MAIN}) *, [hidden])")
    return mains[0] if len(mains) == 1 and size(mains[0]) * 10 > size(page) else page


def _types(document: Document) -> str:
    """The schema.org types that the page gives itself."""
    types = [str(thing.get("@type")) for thing in subjects(document)]
    types += [item.attr("itemtype") or "" for item in document.tree.select("[itemtype]:not([itemprop])")]
    return " ".join(types)


def _is_technical(region: Element) -> bool:
    return bool(region.select_one("pre")) or len(region.select("code, kbd, tt")) >= 3


def _post(region: Element) -> Element:
    """An article by its markup alone, without the comments and teasers around it."""
    whole = copy.copy(region)
    posts = region.remove(_COMMENTS).select("article:not(article *)")
    post = max(posts, key=size, default=region)
    post = post if size(post) * 2 > size(region) else region
    return post if size(post) > _PARAGRAPH else whole


def _is_teasers(region: Element) -> bool:
    """Whether the region is mostly a row of <article> elements, none of which stands out."""
    sizes = [size(article) for article in region.select("article:not(article *)")]
    return sum(sizes) * 2 > size(region) and max(sizes) * 2 < sum(sizes)


def _is_prose(region: Element) -> bool:
    """Whether one run of paragraphs dominates. The posts of a thread each have a parent of their own."""
    runs: Counter[object] = Counter()
    for paragraph in region.select("p:not(p *)"):
        if (length := size(paragraph)) >= _PARAGRAPH:
            runs[paragraph.parent] += length
    longest = max(runs.values(), default=0)
    return longest >= _PROSE and longest * 2 > runs.total() and longest * 4 > size(region)
