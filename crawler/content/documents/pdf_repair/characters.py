"""A PDF's characters as PDFium reads them, for the details that liteparse drops."""

import ctypes
from functools import cached_property

import pypdfium2


class PdfCharacters:
    """The file is opened only if a page is asked for, and the last page is kept for the next question."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._last: tuple[int, pypdfium2.PdfTextPage | None] = 0, None
        self._last_text = 0, ""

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
        if self._last_text[0] != number:
            characters = self.of_page(number)
            self._last_text = number, characters.get_text_range() if characters else ""
        return self._last_text[1]

    def font_at(self, number: int, index: int) -> str:
        """The name of the font at an index of a page's text, without the letters that name a subset of it."""
        pdfium, characters, name = pypdfium2.raw, self.of_page(number), ctypes.create_string_buffer(128)
        index = pdfium.FPDFText_GetCharIndexFromTextIndex(characters, index)
        pdfium.FPDFText_GetFontInfo(characters, index, name, len(name), ctypes.c_int())
        return name.value.decode("utf-8", "replace").rpartition("+")[2]
