"""Finding a page's main content."""

import copy

from turbohtml import Element

from crawler.extract.boilerplate import MAIN, size, subtract
from crawler.extract.document import Document


def main_content(body: Element, document: Document) -> Element:
    region = subtract(copy.copy(body))
    region = region.select_one(MAIN) or region
    return region if size(region) else body
