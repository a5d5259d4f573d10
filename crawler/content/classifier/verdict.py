"""From each block's chance of being content to the blocks that are kept.

The model learned from plain texts, in which a lost heading or line of code costs next to nothing. A reader
of Markdown minds, so what belongs together is kept together here.
"""

import numpy as np

from crawler.content.classifier.boxes import Numbers, shifted
from crawler.content.classifier.features import PageFeatures

_CUT = 0.5
_CUT_IN_A_MANUAL = 0.04
_FURNITURE = ("nav", "footer", "control", "dialog", "form")


def kept_blocks(page: PageFeatures, chances: Numbers) -> Numbers:
    """For each block, whether it stays. At least one does."""
    chances = _pool_quotations(page, chances) * ~_tables_of_contents(page)
    is_kept = chances >= min(_CUT, _best_cut(page.sizes, chances))
    in_body = page.boxes.distance(_body_box(page, is_kept)) == 0
    columns = page.columns
    if columns["page manual"][0] or (is_kept @ columns["code"] >= 3):
        is_furniture = sum(columns[kind] for kind in _FURNITURE) > 0
        is_kept |= in_body & ~is_furniture & (chances > _CUT_IN_A_MANUAL)
    is_kept |= (columns["pre"] > 0) & (in_body | (columns["page manual"] > 0))
    is_between = (shifted(is_kept, -1) > 0) & (shifted(is_kept, 1) > 0)
    is_kept |= is_between & (columns["table"] + columns["code"] > 0)
    return _with_headings(page, is_kept)


def _pool_quotations(page: PageFeatures, chances: Numbers) -> Numbers:
    """The blocks of a quotation or an admonition share one chance, so it stays or goes whole."""
    boxes = page.boxes
    unit = boxes.highest(page.is_whole)[boxes.leaves]
    return np.divide(boxes.total(chances * page.sizes), boxes.total(page.sizes))[unit]


def _tables_of_contents(page: PageFeatures) -> Numbers:
    """For each block, whether it is in a box of links to places on this page, with at most a title."""
    boxes, columns = page.boxes, page.columns
    is_entry = (
        columns["link within page"] & (columns["link share"] > 0.7) & (columns["li"] > columns["heading"])
    )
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


def _with_headings(page: PageFeatures, is_kept: Numbers) -> Numbers:
    """A heading stays if the block under it does."""
    is_heading = page.columns["heading"] > page.columns["nav"]
    for _ in range(2):  # a heading may stand over another
        is_kept = is_kept | (is_heading & (shifted(is_kept, 1) > 0))
    return is_kept
