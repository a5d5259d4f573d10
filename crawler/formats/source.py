"""What a format is made from."""

import copy
from functools import cached_property

from turbohtml import Element

from crawler.content.document import Document
from crawler.model.options import Options


def misses_include_tags(document: Document, options: Options) -> bool:
    """Whether the page's text is empty because `include_tags` matches nothing on it."""
    if not options.include_tags:
        return False
    from crawler.content.readable import includes_nothing

    return includes_nothing(document, options.include_tags)


class PageSource:
    """One page, the crawl's options, and the work that its text formats share. Edit only copies of it."""

    def __init__(self, document: Document, options: Options) -> None:
        self.document = document
        self.options = options

    @cached_property
    def body(self) -> Element:
        """What a reader sees of the page, narrowed by `include_tags` and `exclude_tags`."""
        return self._read_body()

    @cached_property
    def linked_body(self) -> Element:
        """The same, with its links and images made absolute."""
        from crawler.content.markdown import make_absolute

        body = copy.copy(self.body) if "text" in self.options.formats else self._read_body()
        make_absolute(body, self.document)
        return body

    @cached_property
    def main_content(self) -> Element:
        """The part that the page is there for, readable and with absolute links."""
        from crawler.content.main_content import main_content

        # Whoever names the elements has said where the content is, and a PDF or the like is all content.
        if self.options.include_tags or self.document.converted_from:
            return self.linked_body
        return main_content(self.document, self.options.exclude_tags)

    def verbatim(self, kind: str) -> str | None:
        """The file's own text, if it is "text" or "markdown" as `kind` asks, and no selector narrows it."""
        if self.options.include_tags or self.options.exclude_tags:
            return None
        return self.document.verbatim.get(kind)

    def _read_body(self) -> Element:
        from crawler.content.readable import readable

        return readable(self.document, self.options.include_tags, self.options.exclude_tags)
