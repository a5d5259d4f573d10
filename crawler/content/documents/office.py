"""The reader of Word, PowerPoint, Excel, OpenDocument and RTF files, which anydoc parses."""

import re

import anydoc

from crawler.content import signatures
from crawler.content.document import Document
from crawler.content.documents import (
    numbering,
    office_html,
    package,
    ppt_numbering,
    rtf_superscripts,
    superscripts,
    twins,
)
from crawler.content.documents.assembly import assemble
from crawler.content.documents.sheet_dates import SheetDates
from crawler.content.readers import Unreadable

_PROPERTY_PARTS = ("docProps/core.xml", "meta.xml")
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16le")
_TAG = re.compile(r"<[^>]*>")


def read(body: bytes, content_type: str, url: str) -> Document:
    kind = anydoc.format_from_bytes(body)
    if kind is None and body.startswith(signatures.OLE) and _ENCRYPTED_STREAM in body:
        raise Unreadable("it is encrypted, and needs a password")
    if kind not in signatures.OFFICE_TYPE_BY_EXTENSION:
        raise Unreadable("it is damaged, or is no Word, PowerPoint, Excel or OpenDocument file")
    if body.startswith(signatures.ZIP):
        html, properties = _read_package(body)
    elif kind == "rtf":
        html, properties = superscripts.restore(_html_of(rtf_superscripts.marked(body))), {}
    else:
        html, properties = twins.html_of(body, _html_of), {}
        if kind == "ppt":
            html = ppt_numbering.with_labels(html, body)
    if not _TAG.sub("", html).strip():
        raise Unreadable("it has no text: it is empty, or holds only pictures")
    extension = "xls" if kind == "xlsx" and body.startswith(signatures.OLE) else kind
    opening = "" if kind in ("xlsx", "ods") else None  # a workbook's headings only name its sheets
    return assemble(html, properties, url, signatures.OFFICE_TYPE_BY_EXTENSION[extension], opening=opening)


def _read_package(body: bytes) -> tuple[str, dict[str, str]]:
    """anydoc drops superscripts and the formats of dates, so both are marked in the file beforehand."""
    properties = {}
    with package.opened(body) as archive:
        names = archive.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise Unreadable("it is encrypted, and needs a password")
        for name in _PROPERTY_PARTS:
            if name in names:
                properties = package.properties_in(package.parse(archive.read(name)))
        dates = SheetDates(archive)
        marked = superscripts.marked_parts(archive) | dates.marked_parts
        numbering.mend(archive, marked)
        if marked:
            body = package.with_parts(archive, marked)
    return dates.restore(superscripts.restore(_html_of(body))), properties


def _html_of(body: bytes) -> str:
    try:
        return office_html.write(anydoc.to_document(body))
    except anydoc.EncryptedError:
        raise Unreadable("it is encrypted, and needs a password") from None
    except anydoc.ResourceLimitError as error:
        raise Unreadable(f"it is too large once unpacked: {error}") from None
    except anydoc.ConvertError as error:
        if "has no slide list" in str(error):  # a template has none, and is not damaged
            return ""
        raise Unreadable(f"it is damaged: {error}") from None
