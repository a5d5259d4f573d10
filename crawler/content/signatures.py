"""Telling the kinds of document by how their bodies start."""

import re

START_BYTES = 32 * 1024
"""No test here looks further into a body than this."""

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
"""The container of the Office formats before 2007, and of encrypted later ones."""

OFFICE_TYPE_BY_EXTENSION = {
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "ppt": "application/vnd.ms-powerpoint",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "odt": "application/vnd.oasis.opendocument.text",
    "ods": "application/vnd.oasis.opendocument.spreadsheet",
    "odp": "application/vnd.oasis.opendocument.presentation",
    "rtf": "application/rtf",
}
OFFICE_TYPES = (
    *OFFICE_TYPE_BY_EXTENSION.values(),
    "application/vnd.ms-word.document.macroenabled.12",
    "application/vnd.ms-excel.sheet.macroenabled.12",
    "application/vnd.ms-excel.sheet.binary.macroenabled.12",
    "application/vnd.ms-powerpoint.presentation.macroenabled.12",
    "application/vnd.openxmlformats-officedocument.presentationml.slideshow",
    "text/rtf",
)

# Some scripts print a blank line or a byte order mark before the file that they serve.
_PDF = re.compile(rb"(?:\xef\xbb\xbf|\s){0,1000}%PDF-\d")
# A member's name comes 26 bytes after the signature of its header.
_OFFICE_MEMBER = re.compile(
    rb"PK\x03\x04.{26}(?:\[Content_Types\]\.xml|_rels/\.rels|docProps/|(?:word|xl|ppt)/"
    rb"|content\.xml|styles\.xml|Configurations2/|META-INF/manifest\.xml"
    rb"|mimetype.{0,64}application/vnd\.oasis\.opendocument\.(?:text|spreadsheet|presentation))",
    re.DOTALL,
)
_OTHER_OPENDOCUMENT = re.compile(
    rb"PK.{28}mimetypeapplication/vnd\.oasis\.opendocument\.(?:base|chart|formula|graphics|image)", re.DOTALL
)
"""These have the same members as a text. A text that a script zipped may not start with its type."""
_EPUB_MEMBER = re.compile(
    rb"PK\x03\x04.{26}(?:mimetype.{0,64}application/epub\+zip|META-INF/container\.xml)", re.DOTALL
)
_BINARY_BYTE = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1e]")


def is_pdf(body: bytes) -> bool:
    return _PDF.match(body) is not None


def is_office(body: bytes) -> bool:
    if body.startswith(ZIP):
        return bool(_OFFICE_MEMBER.search(body, 0, START_BYTES)) and not _OTHER_OPENDOCUMENT.match(body)
    return body.startswith((OLE, b"{\\rtf"))


def is_epub(body: bytes) -> bool:
    return body.startswith(ZIP) and _EPUB_MEMBER.search(body, 0, START_BYTES) is not None


def is_text(body: bytes) -> bool:
    """As WHATWG MIME Sniffing decides it, but with the controls of manual pages and Info files allowed."""
    return body.startswith((b"\xff\xfe", b"\xfe\xff")) or not _BINARY_BYTE.search(body, 0, 1445)
