"""A PDF's characters as PDFium reads them, for the details that liteparse drops."""

from functools import cached_property

import pypdfium2


class PdfCharacters:
    """The file is opened only if a page is asked for, and the last page is kept for the next question."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._last: tuple[int, pypdfium2.PdfTextPage | None] = 0, None

    @cached_property
    def _file(self) -> pypdfium2.PdfDocument:
        return pypdfium2.PdfDocument(self._body)

    def of_page(self, number: int) -> pypdfium2.PdfTextPage | None:
        """Pages count from 1. One that cannot be read gives None."""
        if self._last[0] != number:
            try:
                self._last = number, self._file[number - 1].get_textpage()
            except pypdfium2.PdfiumError:
                self._last = number, None
        return self._last[1]

    def text_of_page(self, number: int) -> str:
        characters = self.of_page(number)
        return characters.get_text_range() if characters else ""
