"""What the summary says about the pages that a crawl chose to leave out."""

from crawler.frontier.fruitless import largest_shapes
from crawler.frontier.status import CrawlStatus

_SHAPES_SHOWN = 5


def choices(status: CrawlStatus) -> list[str]:
    lines = []
    unfollowed, unstored = status.skipped.get("nofollow", 0), status.discards.get("noindex", 0)
    if unfollowed + unstored >= status.pages and unfollowed + unstored:
        said = " and ".join(
            name for name, count in (("noindex", unstored), ("nofollow", unfollowed)) if count
        )
        lines.append(
            f"  the site's own {said} kept out much of it: if it is yours, `ignore_page_robots` crawls it all"
        )
    if shapes := largest_shapes(status.remarks):
        lines.append("  fruitless shapes of URL, which `exhaustive` would request in full:")
    for shape in shapes[:_SHAPES_SHOWN]:
        lines.append(f"    {shape.name} gave {shape.evidence}; {shape.skipped:,} skipped")
    if len(shapes) > _SHAPES_SHOWN:
        lines.append("    and others")
    return lines
