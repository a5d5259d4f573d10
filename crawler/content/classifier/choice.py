"""From each block's chance of being content to the blocks that are kept.

The model learned from plain texts, in which a lost heading or line of code costs next to nothing. A reader
of Markdown minds, so what belongs together is kept together here.
"""

from typing import NamedTuple

import numpy as np

from crawler.content.classifier.boxes import Numbers
from crawler.content.classifier.features import PageFeatures
from crawler.content.classifier.words import words_of

_CUT = 0.5
_CUT_IN_A_MANUAL = 0.04
_CUT_NEAR_CONTENT = 0.12
_CUT_OF_AN_ITEM = 0.05
_FURNITURE = ("nav", "footer", "control", "dialog", "form")
_SMALL_PRINT_WORDS = words_of([b"footer printfooter noprint copyright breadcrumbs navpath"]).codes
_PAGER_LINK = "[rel~=next], [rel~=prev], [rel~=up]"
_NUMBERING = "0123456789. \u200b"


class BlockChoice(NamedTuple):
    is_kept: Numbers
    """For each block. At least one is kept."""
    is_plain_article: bool
    """The page is an article, and not a technical one."""


def decide(page: PageFeatures, chances: Numbers, *, is_manual: bool, is_article: bool) -> BlockChoice:
    """The flags give the page's genre. A page with code or formulas is treated much like a manual."""
    columns = page.columns
    chances = _pool_quotations(page, chances) * ~_tables_of_contents(page)
    likely = chances >= min(_CUT, _best_cut(page.sizes, chances))
    in_body = page.boxes.holds(_body_box(page, likely))
    is_technical = is_manual or likely @ columns["pre"] or likely @ columns["code"] >= 3
    if is_manual:
        is_kept = _whole_manual(page, chances, likely, in_body)
    elif is_technical:
        is_kept = _without_furniture(page, likely, in_body & (chances > _CUT_IN_A_MANUAL))
    else:
        is_kept = likely & ~_second_copies(page, likely)
    if not is_article:
        is_kept |= _short_items(page, is_kept) & (chances > _CUT_OF_AN_ITEM)
    is_kept &= ~(_closing_links(page, likely) & (chances < _CUT_NEAR_CONTENT))
    is_kept |= (columns["pre"] > 0) & (in_body | is_manual)
    is_between = is_kept[:-2] & is_kept[2:]
    is_kept[1:-1] |= is_between & (columns["table"] + columns["code"] > 0)[1:-1]
    is_kept |= _headings_over(page, is_kept, in_body | (chances > _CUT_NEAR_CONTENT))
    is_kept &= ~_site_names(page)
    is_declared = bool(page.traits["article"] and not is_technical)
    is_kept[page.headline] = _keeps_headline(page, is_kept, in_body, is_declared)
    is_plain_article = is_declared or (is_article and not is_technical)
    return BlockChoice(is_kept if is_kept.any() else likely, is_plain_article)


def _whole_manual(page: PageFeatures, chances: Numbers, likely: Numbers, in_body: Numbers) -> Numbers:
    """A page of documentation loses only what is almost surely clutter."""
    columns = page.columns
    in_main = columns["main"] > 0
    content = chances * page.sizes
    is_like_content = (columns["heading"] > 0) & (_kept_share(page, likely) > 0.5)
    is_among_content = in_body & (_among_content(page, likely) | is_like_content) & (chances > 0)
    if (in_main[page.headline] and columns["h1"][page.headline]) or content @ in_main > 0.3 * content.sum():
        if not columns["heading"][in_main.argmax()]:  # then the headline may stand before the main element
            in_main[page.headline] = True
        possible = in_main & ((chances > _CUT_IN_A_MANUAL * chances.max()) | is_among_content)
        return _without_furniture(page, likely & in_main, possible)
    is_near = (chances > _CUT_NEAR_CONTENT) & (columns["table"] == 0)  # older tools lay out bars as tables
    is_near |= (columns["from headline"] == 0) & (columns["in title"] > 0.3) & (chances > _CUT_IN_A_MANUAL)
    return _without_furniture(
        page, likely, is_near | is_among_content | (in_body & (chances > _CUT_IN_A_MANUAL))
    )


def _among_content(page: PageFeatures, likely: Numbers) -> Numbers:
    """The paragraphs, headings and captions from the first likely block to the last."""
    columns, places = page.columns, np.flatnonzero(likely)
    is_text = columns["p"] + columns["heading"] + columns["figure"] + columns["term"] > 0
    is_text[: places[0]] = is_text[places[-1] :] = False
    return np.asarray(is_text)


def _without_furniture(page: PageFeatures, likely: Numbers, possible: Numbers) -> Numbers:
    """The likely blocks and the possible ones, less the furniture. A likely one goes only on plain signs."""
    columns = page.columns
    is_furniture = sum(columns[kind] for kind in _FURNITURE) + columns["header"] * columns["links"] > 0
    is_button = (columns["control"] > columns["heading"]) & (page.sizes < 25)
    is_menu_item = columns["header"] * columns["li"] * columns["link share"] > 0.8
    is_never_kept = is_button | is_menu_item | _small_print(page)
    return np.asarray((likely | (possible & ~is_furniture)) & ~is_never_kept)


def _small_print(page: PageFeatures) -> Numbers:
    """Short boxes with no heading: a footer or breadcrumbs that occur once, or a link to the next page."""
    boxes, columns, names = page.boxes, page.columns, page.names
    is_footer_word = (names.words.codes == _SMALL_PRINT_WORDS[:, None]).any(axis=0)
    is_footer_name = np.bincount(names.words.owners, is_footer_word) > 0
    is_footer = boxes.combined(is_footer_name[names.of_parts], np.logical_or) & (page.box_likes == 1)
    is_small = (page.box_sizes < 300) & (boxes.total(columns["heading"]) == 0)
    is_pager = page.links.blocks_with(_PAGER_LINK) & (columns["link share"] > 0.25) & is_small[boxes.leaves]
    is_entry = columns["li"] + columns["table"] > 0  # of a list of chapters
    is_definition = columns["term"] + columns["code"] > 0  # whose id may be any word
    is_in_footer = boxes.sum_around(is_footer & is_small) > 0
    return np.asarray((is_in_footer & ~is_definition) | (is_pager & ~is_entry))


def _keeps_headline(page: PageFeatures, is_kept: Numbers, in_body: Numbers, is_declared: bool) -> bool:
    """The headline stays, unless the page declares itself a plain article and its title has the headline."""
    columns, headline = page.columns, page.headline
    if columns["h1"][headline] and is_kept[headline + 1 :].any():
        is_in_title = columns["in title"][headline] > 0
        if is_in_title and is_declared:
            return False
        # An <h1> outside the main element, if there is one, is usually the site's name.
        is_near = in_body[headline] or (is_in_title and columns["main"][headline] == columns["main"].max())
        if is_near and not is_kept @ columns["h1"]:
            return True
    return bool(is_kept[headline])


def _closing_links(page: PageFeatures, likely: Numbers) -> Numbers:
    """Links after the last likely block and under no heading of their own, such as a wiki's categories."""
    last = np.flatnonzero(likely)[-1]
    is_apart = page.around["parent"] != page.around["parent"][last]
    is_among_links = page.columns["parent link share"] > 0.4
    is_closing: Numbers = is_apart & is_among_links & (page.heading_over <= last)
    is_closing[:last] = False
    return is_closing


def _site_names(page: PageFeatures) -> Numbers:
    """Any <h1> before the page's own that is only a link, or another part of the title and outside <main>."""
    columns, headline = page.columns, page.headline
    is_name: Numbers = columns["h1"] * columns["link share"] > 0.95
    has_own = columns["h1"][headline] and not is_name[headline]
    if columns["main"][headline] and columns["in title"][headline]:
        is_name |= (columns["h1"] * columns["in title"] > 0) & (columns["main"] == 0)
    is_name[headline if has_own else 0 :] = False
    return is_name


def _short_items(page: PageFeatures, is_kept: Numbers) -> Numbers:
    """The short blocks among list items or posts that are nearly all kept, such as a reply of one word."""
    columns = page.columns
    is_item = (columns["heading"] == 0) & (columns["since first copy"] == 0)
    return np.asarray(is_item & (_kept_share(page, is_kept) > 0.8) & (page.sizes < 40))


def _kept_share(page: PageFeatures, is_kept: Numbers) -> Numbers:
    """For each block, the share that is kept of the blocks with the same markup."""
    groups = page.groups
    return np.asarray(np.bincount(groups, is_kept)[groups] / np.bincount(groups)[groups])


def _second_copies(page: PageFeatures, is_kept: Numbers) -> Numbers:
    """The repeats among the kept blocks: whole paragraphs, and lines too if the page has much text twice."""
    since_first = page.columns["since first copy"]
    is_repeat = is_kept & (page.sizes > 40) & (page.columns["quote"] == 0)
    if not is_repeat @ since_first:
        return np.zeros_like(is_kept)
    kept = np.flatnonzero(is_kept)
    _, firsts = np.unique(kept - since_first[kept], return_index=True)
    is_repeat[kept[firsts]] = False
    is_written_twice = is_repeat @ page.sizes > 0.25 * (is_kept @ page.sizes)
    return np.asarray(is_repeat & (is_written_twice | (page.sizes > 80)))


def _pool_quotations(page: PageFeatures, chances: Numbers) -> Numbers:
    """The blocks of a quotation or an admonition share one chance, so it stays or goes whole."""
    boxes = page.boxes
    if not (page.is_whole & (boxes.ends - boxes.starts > 1)).any():
        return chances
    unit = boxes.highest(page.is_whole)[boxes.leaves]
    return np.divide(boxes.total(chances * page.sizes), page.box_sizes)[unit]


def _tables_of_contents(page: PageFeatures) -> Numbers:
    """For each block, whether it is in a box of links to this page's headings, with at most a title."""
    boxes, columns = page.boxes, page.columns
    is_entry = _links_to_headings(page)
    if not is_entry.any():
        return is_entry
    entries, blocks = boxes.total(is_entry), boxes.ends - boxes.starts
    has_title = ~is_entry[boxes.starts] & (page.sizes[boxes.starts] < 40) & (columns["h1"][boxes.starts] == 0)
    return boxes.sum_around((entries >= 2) & (entries + has_title == blocks)) > 0


def _links_to_headings(page: PageFeatures) -> Numbers:
    """For each block, whether it is a link within the page that has the words of a heading."""
    columns, texts = page.columns, page.texts
    is_link: Numbers = columns["link within page"] & (columns["link share"] > 0.7) & (columns["heading"] == 0)
    if links := is_link.nonzero()[0].tolist():
        headings = {texts[block].strip(_NUMBERING) for block in columns["heading"].nonzero()[0].tolist()}
        is_link[links] = [texts[block].strip(_NUMBERING) in headings for block in links]
    return is_link


def _best_cut(sizes: Numbers, chances: Numbers) -> float:
    """The least chance to keep, chosen so that the expected F1 of the kept text is highest."""
    order = (-chances).argsort()
    found = (chances * sizes)[order].cumsum()
    expected = found / (sizes[order].cumsum() + found[-1])
    return float(chances[order[expected.argmax()]])


def _body_box(page: PageFeatures, is_kept: Numbers) -> int:
    """The box that holds the content: the smallest with nearly all that is kept, or its article."""
    kept = page.boxes.total(page.sizes * is_kept)
    holds_content = kept >= 0.9 * kept[-1]
    landmarks = np.flatnonzero(holds_content & page.is_landmark)
    return int(landmarks[0] if len(landmarks) else holds_content.argmax())


def _headings_over(page: PageFeatures, is_kept: Numbers, is_near: Numbers) -> Numbers:
    """The headings near the content that stand over a kept block, or over another such heading."""
    is_heading = is_near & (page.columns["heading"] > page.columns["nav"])
    is_over = np.zeros(len(is_kept), bool)
    is_over[:-1] = is_heading[:-1] & is_kept[1:]
    is_over[:-1] |= is_heading[:-1] & is_over[1:]
    return is_over
