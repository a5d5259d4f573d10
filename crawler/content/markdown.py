"""Writing a readable tree as Markdown."""

import re

from turbohtml import Element, Markdown, Text

from crawler.content import emphasis
from crawler.content.document import Document
from crawler.content.headings import HEADINGS
from crawler.content.links import image_url, link_text, target
from crawler.content.maths import tex
from crawler.content.nodes import by_tag, first_words, has_words
from crawler.content.tidying import lists

_CONVERTERS = {tex.TAG: tex.as_markdown, "input": lists.task_box}
_WITH_FORMULAS = Markdown(converters=_CONVERTERS)
_OWN_EMPHASIS = Markdown(converters=_CONVERTERS | emphasis.CONVERTERS)
_CONTACT = re.compile(r"(?:mailto|tel):[!-~]{1,500}", re.IGNORECASE)
_CODE_OR_GAP = re.compile(
    r"""\n (?: (?P<spare> (?=\n\n) )
        | (?P<marks> [ >]* > ) [ ] \n (?P=marks) (?= \n (?P=marks) [ ] > )
        | (?P<bullet> [ ]*+ (?:-|\d++[.)]) [ ] ) \n\n++ (?P<indent> [ ]++ ) (?!```)
        | [-> \d.)]*+ (?P<fence> ```+ ) [^`\n]*+ \n .*? (?P=fence) )""",
    re.VERBOSE | re.DOTALL,
)
_HEADINGS = tuple(HEADINGS.split(", "))
_STRUCTURE = ("pre", "table", "ul", "ol")


def make_absolute(root: Element, document: Document) -> None:
    """Resolve links and images in place. Those that lead nowhere on the web leave only their text."""
    images, links, headings, blocks = by_tag(root, ("img",), ("a",), _HEADINGS, _STRUCTURE)
    previous = None
    for image in images:
        url = image_url(image, document)
        if url and url == previous and image.closest("noscript"):  # a lazy loader's second copy
            image.extract()
        elif url:
            image.attrs["src"] = previous = url
        elif (after := image.next_sibling) and after.matches("noscript:has(img)"):  # that is the real one
            image.extract()
        else:
            image.replace_with(Text(f" {alt} " if (alt := image.attr("alt")) else ""))
    for link in links:
        if (href := link.attr("href")) is None:
            continue
        url = target(href, document) or (_CONTACT.fullmatch(href) and href)
        if not url or not (link.text.strip() or link.select_one("img") or _name_icon(link)):
            del link.attrs["href"]
            continue
        if url != href:
            link.attrs["href"] = url
        if (title := link.attr("title")) and title.split() == link.text.split():
            del link.attrs["title"]
    for heading in headings:
        if not (has_words(heading) or heading.select_one("img")):
            heading.tag = "p"  # or it would leave a bare `##`
    for card in dict.fromkeys(block.closest("a[href]") for block in headings + blocks):
        if card:
            _move_inside(card)


def _name_icon(link: Element) -> bool:
    """Give a link that shows only an icon its accessible name as text, if it has one.

    Beside a heading's words, such a link is a tool like "Edit this section", and no part of the heading.
    """
    if (heading := link.closest(HEADINGS)) and has_words(heading):
        return False
    if name := link_text(link):
        link.text = name
        link.insert_before(Text(" "))
        link.insert_after(Text(" "))
    return bool(name)


def _move_inside(link: Element) -> None:
    """A Markdown link is one line, so a link around a whole card goes onto the card's first words."""
    heading = link.select_one(HEADINGS) or link
    words = first_words(heading)
    link.tag = "span"
    if words:
        words.wrap(Element("a", {"href": link.attr("href")}))


def write(root: Element) -> str:
    text = root.to_markdown(_WITH_FORMULAS if root.select_one(tex.TAG) else None)
    if emphasis.is_miswritten(text):
        text = emphasis.writable(root).to_markdown(_OWN_EMPHASIS)
    text = "\n" + text
    if "\n\n\n" in text or " \n\n" in text or "> \n" in text:  # the signs of a gap, which few texts have
        text = _CODE_OR_GAP.sub(_close_gap, text)
    return text[1:]


def _close_gap(match: re.Match[str]) -> str:
    """Drop the blank lines that the writer leaves before some blocks. After a bullet they end the item.

    They come from an inline element around the block, or from a quotation that opens with another.
    """
    if match["bullet"] and len(match["bullet"]) == len(match["indent"]):
        return "\n" + match["bullet"]
    return "" if match["spare"] is not None or match["marks"] else match[0]
