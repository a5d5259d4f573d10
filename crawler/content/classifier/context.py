"""What the first stage made of each block's neighbours, of the boxes around it and of its likes."""

import numpy as np

from crawler.content.classifier.boxes import Columns, Numbers, last_marked, running_total, shifted
from crawler.content.classifier.evidence import heading_of
from crawler.content.classifier.features import PageFeatures


def context_columns(page: PageFeatures, chances: Numbers) -> Columns:
    """`chances` is a first guess, for each block, that it is content."""
    boxes, sizes, places = page.boxes, page.sizes, np.arange(len(chances))
    content = chances * sizes + 1e-6
    before, size_before = running_total(content), running_total(sizes)
    in_box = boxes.total(content)
    purity, share = in_box / boxes.total(sizes), in_box / before[-1]
    columns = {
        "chance": chances,
        "chance of best": chances / (chances.max() + 1e-6),
        "content before": before[:-1] / before[-1],
        "content after": 1 - before[1:] / before[-1],
        "page content": np.full(len(chances), before[-1]),
        "group chance": (np.bincount(page.groups, content) / (np.bincount(page.groups, sizes) + 1))[
            page.groups
        ],
        "group share": np.bincount(page.groups, content)[page.groups] / before[-1],
        "worst box": boxes.inherit(np.where(share < 0.4, purity, 1), np.minimum)[boxes.parents[boxes.leaves]],
        "best box": boxes.inherit(purity, np.maximum)[boxes.parents[boxes.leaves]],
    }
    for step in -2, -1, 1, 2:
        columns[f"chance {step:+}"] = shifted(chances, step)
    for step in -12, -4, 4, 12:
        near = places + (step > 0)
        far = (near + step).clip(0, len(chances))
        columns[f"chance within {step:+}"] = abs(before[far] - before[near]) / (
            abs(size_before[far] - size_before[near]) + 1
        )
    for place, box in page.around.items():
        columns[f"{place} chance"] = purity[box]
        columns[f"{place} content share"] = share[box]

    is_sure = (chances > 0.7 * chances.max()) & (sizes > 60)
    columns["since content"] = places - last_marked(is_sure)
    columns["until content"] = (places - last_marked(is_sure[::-1]))[::-1]
    heading = heading_of(page)
    columns["heading chance"] = chances[heading]
    columns["since heading"] = places - heading
    columns["section chance"] = np.bincount(heading, content)[heading] / np.bincount(heading, sizes)[heading]

    best = int((purity * share / (purity + share)).argmax())  # the one box with the best expected F1
    columns["from best box"] = boxes.distance(best)
    columns["levels to best box"] = boxes.levels_to(best)
    columns["best box chance"] = np.full(len(chances), purity[best])
    columns["best box share"] = np.full(len(chances), share[best])
    return columns
