"""Gaps between words that touch in the markup, and that only the page's styles set apart.

`<span class=price>9.50</span><span class=offer>10% off</span>` must not read `9.5010% off`. But editors,
search results and drop capitals do cut one word into several elements, so a gap needs evidence: from the
elements' tags and classes, from the way that their texts meet, from the page's other words, or from its
own styles.
"""

import re
from functools import cached_property

from turbohtml import Element, Text

from crawler.content.document import Document
from crawler.content.maths import exponents
from crawler.content.nodes import class_of
from crawler.content.tidying import spacing, styled_scripts
from crawler.content.tidying.layout import Box, PageStyles
from crawler.content.tidying.seams import Seam, seams

_STRUCK = frozenset({"del", "s", "strike"})
_CONTROLS = frozenset({"button", "label", "noscript"})
_FORMATTING = frozenset({
    "abbr", "b", "bdi", "big", "cite", "code", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark", "nobr",
    "q", "rb", "rt", "ruby", "s", "samp", "strike", "strong", "tt", "u", "var", "wbr",
})  # fmt: skip
"""These only format their text. Pages use other inline elements as boxes for separate things."""
_IN_WORDS = frozenset({"sup", "sub", "tex-math", "rt"})
_UNSEEN_CLASS = re.compile(r"sr-only|visually-?hidden|screen-?reader|offscreen|(?<!\S)clipped(?!\S)")
_EDITORS_CLASS = re.compile(r"(?:[a-z]{1,2}\d++ ?)++$|.*textrun")
"""What word processors call a run of text in one style, such as `c3`."""
_HIGHLIGHT_CLASS = re.compile(r"highlight|hilite|match|(?<![a-z])(?:hit|hl)(?![a-z])")
_BADGE_CLASS = re.compile(r"(?:badge|chip|pill|tooltip|classifier|attribute|label|tag)s?(?![a-z])")
_LINES_CLASS = re.compile(r"(?<![a-z])lines(?![a-z])")
_CENTS_CLASS = re.compile(r"cents|fraction|decimal")
_WHOLE_PRICE = re.compile(r"[$€£¥₹] ?\d+(?:,\d{3})*$")
_FRACTION = re.compile(r"\d+[/⁄]\d+\s*")
_FIRST_WORD = re.compile(r"[^\W\d_]+|\d+|")
_ENDS_PHRASE = ".!?:)%"
_CURRENCIES = "$€£¥₹"
_LEAST_GAP = 3
"""Pixels. Less than this is no wider than the room around a highlight."""
_THIN_SPACE = 4
"""Pixels. Up to this much may part the groups of digits in one number."""
_MOST_DOUBTS = 1000
"""For only so many seams are the page's words and styles searched."""


class _Page:
    """What the rest of the page can tell about a seam. It is read only if some seam is in doubt."""

    def __init__(self, root: Element, document: Document) -> None:
        self._root = root
        self._searches = 0
        self.styles = PageStyles(document)

    @cached_property
    def _text(self) -> str:
        return "\0".join(self._root.stripped_strings).lower()

    def may_search(self) -> bool:
        self._searches += 1
        return self._searches <= _MOST_DOUBTS

    def has_in_one_piece(self, letters: str) -> bool:
        return letters.lower() in self._text

    def has_as_word(self, word: str) -> bool:
        return f" {word.lower()} " in self._text


def tidy(root: Element, document: Document) -> None:
    """Put a space where separate things touch, a point before cents, and a mark before raised text."""
    page = _Page(root, document)
    found = seams(spacing.plain_texts(root))
    if scripts := styled_scripts.retag(found, page.styles):
        exponents.write(scripts, document)
    fillings = [(seam.right, _filling(seam, page)) for seam in found]
    for node, filling in fillings:
        if filling:
            node.insert_before(Text(filling))


def _filling(seam: Seam, page: _Page) -> str:
    ending, opening = seam.ending, seam.opening
    if _is_beside_control(seam) or _are_lines(seam) or _follows_badge(seam):
        return " "
    can_end = ending[-1].isalnum() or ending[-1] in _ENDS_PHRASE
    if not can_end or not (opening[0].isalnum() or opening[0] in _CURRENCIES):
        return ""
    if seam.opened and ending[-1].isdigit() and not any(each.tag in _IN_WORDS for each in seam.opened):
        if _is_cents(seam):
            return "."
        if _FRACTION.fullmatch(opening):
            return " "
    return " " if _are_separate(seam, page) else ""


def _is_cents(seam: Seam) -> bool:
    """Whether two digits in an element of their own are named as cents, or are set apart after a price."""
    if not re.fullmatch(r"\d\d\W*", seam.opening):
        return False
    if any(_CENTS_CLASS.search(class_of(element)) for element in seam.opened):
        return True
    cents = seam.opened[0]
    if cents.tag != "small" and "vertical-align" not in (cents.attr("style") or ""):
        return False
    sign = seam.left.previous_sibling  # the currency's may have an element of its own
    return bool(_WHOLE_PRICE.search((sign.text[-2:] if sign else "") + seam.ending))


def _is_beside_control(seam: Seam) -> bool:
    """Buttons, keys, links and struck prices are no part of the element beside them."""
    meeting = seam.ending[-1] + seam.opening[0]
    tags = {element.tag for element in seam.elements}
    if tags & _CONTROLS:
        return seam.is_between_elements or meeting.isalnum()
    if tags & _STRUCK:  # a correction may strike out one letter
        return seam.is_between_elements or meeting.isdigit()
    if not seam.is_between_elements:
        return False
    if seam.closed[0].tag == seam.opened[-1].tag == "code" and not _runs_on(seam) and meeting.isalnum():
        return " " in seam.ending + seam.opening  # or they may be two parts of one name
    left, right = seam.closed[-1], seam.opened[0]
    return left.tag == right.tag == "kbd" or (left.tag == right.tag == "a" and _lead_apart(seam))


def _are_lines(seam: Seam) -> bool:
    """Whether the sides are like elements in a box that is named as a stack of lines."""
    if not seam.is_between_elements or seam.closed[-1].tag != seam.opened[0].tag:
        return False
    return class_of(seam.left) == class_of(seam.right) and bool(
        _LINES_CLASS.search(class_of(seam.left.parent))
    )


def _follows_badge(seam: Seam) -> bool:
    """Whether a word in a badge, such as `Protected`, stands before an element that opens with a name."""
    if not seam.is_between_elements or not (seam.opening[0].isalpha() or seam.opening[0] == "_"):
        return False
    is_word = len(seam.ending) > 2 and seam.ending.isalpha()
    return is_word and any(_BADGE_CLASS.search(class_of(element)) for element in seam.closed)


def _are_separate(seam: Seam, page: _Page) -> bool:
    if _is_inside_one_thing(seam):
        return False
    if any(map(_stands_alone, seam.elements)):
        return True
    if _is_letter_by_letter(seam):
        return False
    if _lead_apart(seam) or any(element.tag in ("img", "input", "svg") for element in seam.empty):
        return True
    reads_as_two = _read_as_two(seam)
    are_phrases = " " in seam.ending.strip() and " " in seam.opening.strip()
    if (reads_as_two and are_phrases) or not page.may_search():
        return reads_as_two
    last, first = _last_word(seam.ending), _first_word(seam.opening)
    is_long = last and first and len(last + first) > 3 and not (last + first).isdigit()
    if is_long and page.has_in_one_piece(last + first):
        return False
    if reads_as_two:
        return True
    are_words = min(len(last), len(first)) > 2 and (last + first).isalpha()
    if are_words and _has_box(seam) and page.has_as_word(last) and page.has_as_word(first):
        return True
    return _is_laid_out_apart(seam, page.styles)


def _is_inside_one_thing(seam: Seam) -> bool:
    """Whether the seam is in 19.99, 12:30 or McDonald, before an exponent, or at a highlight in a word."""
    if seam.opening[0].isdigit() and re.search(r"(?:^|\d)[.:]$", seam.ending):
        return True
    if seam.ending.endswith("Mc"):
        return True
    if seam.opening[0].isalnum() and any(each.tag in _IN_WORDS for each in seam.opened):
        return True
    is_highlight = any(
        each.tag == "mark" or _HIGHLIGHT_CLASS.search(class_of(each)) for each in seam.elements
    )
    return is_highlight and _runs_on(seam)


def _is_letter_by_letter(seam: Seam) -> bool:
    """Whether the left is a drop capital, or there is an element for each character."""
    ending = seam.ending.lstrip("\"'“‘«„( \n\t")
    if len(ending) != 1:
        return False
    is_initial = ending.isupper() and _starts_anew(ending, seam.opening)  # an avatar's, before the name
    return len(seam.opening) == 1 or (ending.isalpha() and not is_initial)


def _stands_alone(element: Element) -> bool:
    """Whether an element is a date, or is only for screen readers."""
    return element.tag == "time" or bool(_UNSEEN_CLASS.search(class_of(element)))


def _lead_apart(seam: Seam) -> bool:
    """Whether the two sides are links to different places."""
    left, right = (
        [each.attr("href") for each in side if each.tag == "a"] for side in (seam.closed, seam.opened)
    )
    return bool(left and right) and left != right


def _runs_on(seam: Seam) -> bool:
    """Whether what follows could be the rest of a word: small letters, or a script without capitals."""
    first = seam.opening[0]
    return seam.ending[-1].isalpha() and first.isalpha() and not first.isupper()


def _read_as_two(seam: Seam) -> bool:
    """Whether the texts meet as those of one word or number would not, given what elements hold them."""
    ending, opening = seam.ending, seam.opening
    left, right = _is_box(seam.closed), _is_box(seam.opened)
    are_named = any(map(class_of, seam.elements))
    if _starts_anew(ending, opening):
        has_phrase = (seam.closed and " " in ending.strip()) or (seam.opened and " " in opening.strip())
        return bool(has_phrase or (left and right) or (right and are_named) or _is_box(seam.empty))
    last, first = _last_word(ending), _first_word(opening)
    if len(first) > 2 and any(_BADGE_CLASS.search(class_of(element)) for element in seam.opened):
        return True
    if last.isdigit() and first.isalpha() and first.islower():  # a unit is short
        return (_has_box(seam) and len(first) > 3) or (left and right and " " in opening and are_named)
    if first.isdigit() and last.isalpha() and len(last) > 2 and last.lower() != last.upper() and right:
        return True
    if opening[0].isalpha() and not opening[0].isupper():
        are_words = len(last) > 1 and len(first) > 3 and (last + first).isascii()
        return left and right and are_words and _are_named_apart(seam)  # such as a field and its type
    if not ending[-1].isalnum() and " " not in ending and not ending.endswith(")"):
        return False  # a name such as `collections.OrderedDict`
    if not (left and right):
        return False
    is_styled = any(element.attr("style") for element in seam.elements)
    return class_of(seam.left) != class_of(seam.right) or (not is_styled and " " in opening.strip())


def _are_named_apart(seam: Seam) -> bool:
    left, right = class_of(seam.left), class_of(seam.right)
    return bool(left and right) and left != right


def _starts_anew(ending: str, opening: str) -> bool:
    """Whether a capital follows as it would not inside a word: `offerBuy`, `2025Read`, `Try it.Buy`."""
    if not opening[0].isupper():
        return False
    if ending[-1] in _ENDS_PHRASE:
        return " " in ending
    return ending[-1].islower() or opening[1:2].islower()


def _is_laid_out_apart(seam: Seam, styles: PageStyles) -> bool:
    """Whether styles put the two sides on separate lines, or room or a sign between them."""
    closed, opened = ([styles.box(each) for each in side[-3:]] for side in (seam.closed, seam.opened[::-1]))
    if any(box.leaves_the_line() for box in closed + opened):
        return True
    is_in_number = (seam.ending[-1] + seam.opening[0]).isdigit()
    least = _THIN_SPACE + 1 if is_in_number else _LEAST_GAP
    if _room(closed, opened, "margin") >= least:
        return True
    if _runs_on(seam) and not seam.is_between_elements:  # as in `<code>await</code>s`
        return False
    if any(box.draws("after") for box in closed) or any(box.draws("before") for box in opened):
        return True
    if _has_box(seam) and _room(closed, opened, "padding") >= least:
        return True
    parent = seam.left.parent
    return isinstance(parent, Element) and bool(seam.elements) and styles.box(parent).is_row()


def _room(closed: list[Box], opened: list[Box], kind: str) -> float:
    return sum(box.space(kind, "right") for box in closed) + sum(box.space(kind, "left") for box in opened)


def _has_box(seam: Seam) -> bool:
    return _is_box(seam.elements + seam.empty)


def _is_box(elements: list[Element]) -> bool:
    """Whether any of these is there to hold a thing, and not only to format some letters."""
    for element in elements:
        classes = class_of(element)
        if element.tag in _FORMATTING or element.tag in _IN_WORDS or _EDITORS_CLASS.match(classes):
            continue
        if classes or element.tag != "span" or not element.attr("style"):
            return True
    return False


def _first_word(text: str) -> str:
    """The letters, or the digits, that a text starts with."""
    match = _FIRST_WORD.match(text)
    return match[0] if match else ""


def _last_word(text: str) -> str:
    return _first_word(text[::-1])[::-1]
