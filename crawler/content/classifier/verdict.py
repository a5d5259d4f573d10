"""From each block's chance of being content to the blocks that are kept.

The model learned from plain texts, in which a lost heading or line of code costs next to nothing. A reader
of Markdown minds, so what belongs together is kept together here.
"""

import numpy as np

from crawler.content.classifier.boxes import Numbers, shifted
from crawler.content.classifier.features import PageFeatures

_CUT = 0.5
_CUT_IN_A_MANUAL = 0.04
_CUT_NEAR_CONTENT = 0.12
_FURNITURE = ("nav", "footer", "control", "dialog", "form")


def kept_blocks(page: PageFeatures, chances: Numbers) -> Numbers:
    """For each block, whether it stays. At least one does."""
    columns = page.columns
    chances = _pool_quotations(page, chances) * ~_tables_of_contents(page)
    likely = chances >= min(_CUT, _best_cut(page.sizes, chances))
    in_body = page.boxes.distance(_body_box(page, likely)) == 0
    if _is_technical(page, likely):
        is_kept = _whole_manual(page, chances, likely, in_body)
    else:
        is_kept = likely & ~_second_copies(page, likely)
    is_kept |= (columns["pre"] > 0) & (in_body | (columns["page manual"] > 0))
    is_between = (shifted(is_kept, -1) > 0) & (shifted(is_kept, 1) > 0)
    is_kept |= is_between & (columns["table"] + columns["code"] > 0)
    is_kept = _with_headings(page, is_kept, in_body | (chances > _CUT_NEAR_CONTENT))
    _settle_headline(page, is_kept, in_body)
    return is_kept if is_kept.any() else likely


def is_plain_article(page: PageFeatures, is_kept: Numbers) -> bool:
    """Whether the page says that it is an article, and is not a technical one."""
    return bool(page.columns["page article"][0]) and not _is_technical(page, is_kept)


def _is_technical(page: PageFeatures, is_kept: Numbers) -> bool:
    """Whether a documentation tool wrote the page, or its content has code or formulas."""
    columns = page.columns
    return bool(columns["page manual"][0] or is_kept @ columns["pre"] or is_kept @ columns["code"] >= 3)


def _whole_manual(page: PageFeatures, chances: Numbers, likely: Numbers, in_body: Numbers) -> Numbers:
    """The body of a technical page loses only what is almost surely clutter."""
    columns = page.columns
    is_doubtful = in_body & (chances > _CUT_IN_A_MANUAL)
    if columns["page manual"][0]:
        if columns["main"][page.headline] and columns["h1"][page.headline]:  # such tools mark their content
            in_main = columns["main"] > 0
            likely, is_doubtful = likely & in_main, in_main & (chances > _CUT_IN_A_MANUAL * chances.max())
        else:
            is_doubtful |= chances > _CUT_NEAR_CONTENT
    is_furniture = sum(columns[kind] for kind in _FURNITURE) > 0
    is_button = (columns["control"] > columns["heading"]) & (page.sizes < 25)
    return np.asarray((likely | (is_doubtful & ~is_furniture)) & ~is_button)


def _settle_headline(page: PageFeatures, is_kept: Numbers, in_body: Numbers) -> None:
    """The headline stays, unless the page is a plain article whose title already holds it."""
    columns, headline = page.columns, page.headline
    if not columns["h1"][headline] or not is_kept[headline + 1 :].any():
        return
    is_in_title = columns["in title"][headline] > 0
    if is_in_title and is_plain_article(page, is_kept):
        is_kept[headline] = False
    elif (is_in_title or in_body[headline]) and not is_kept @ columns["h1"]:
        is_kept[headline] = True


def _second_copies(page: PageFeatures, is_kept: Numbers) -> Numbers:
    """The repeats among the kept blocks, if the page has much of its text twice, as for two screens."""
    kept = np.flatnonzero(is_kept)
    _, firsts = np.unique(kept - page.columns["since first copy"][kept], return_index=True)
    is_repeat = is_kept & (page.sizes > 40) & (page.columns["quote"] == 0)
    is_repeat[kept[firsts]] = False
    return np.asarray(is_repeat & (is_repeat @ page.sizes > 0.25 * (is_kept @ page.sizes)))


def _pool_quotations(page: PageFeatures, chances: Numbers) -> Numbers:
    """The blocks of a quotation or an admonition share one chance, so it stays or goes whole."""
    boxes = page.boxes
    unit = boxes.highest(page.is_whole)[boxes.leaves]
    return np.divide(boxes.total(chances * page.sizes), boxes.total(page.sizes))[unit]


def _tables_of_contents(page: PageFeatures) -> Numbers:
    """For each block, whether it is in a box of links to this page's headings, with at most a title."""
    boxes, columns = page.boxes, page.columns
    is_entry = page.is_link_to_heading
    entries, blocks = boxes.total(is_entry), boxes.ends - boxes.starts
    has_title = ~is_entry[boxes.starts] & (page.sizes[boxes.starts] < 40) & (columns["h1"][boxes.starts] == 0)
    return boxes.sum_around((entries >= 2) & (entries + has_title == blocks)) > 0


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


def _with_headings(page: PageFeatures, is_kept: Numbers, is_near: Numbers) -> Numbers:
    """A heading near the content stays if the block under it does."""
    is_heading = is_near & (page.columns["heading"] > page.columns["nav"])
    for _ in range(2):  # a heading may stand over another
        is_kept = is_kept | (is_heading & (shifted(is_kept, 1) > 0))
    return is_kept
