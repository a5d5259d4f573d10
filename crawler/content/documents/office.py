"""The reader of Word, PowerPoint, Excel, OpenDocument and RTF files, which anydoc parses."""

import contextlib
import re

import anydoc

from crawler.content import signatures
from crawler.content.document import Document
from crawler.content.documents import office_html, package
from crawler.content.documents.assembly import assemble, with_hidden_links
from crawler.content.documents.office_repair import (
    binary_doc,
    charts,
    links,
    numbering,
    opendocument_lists,
    opendocument_structure,
    ppt_numbering,
    rtf_runs,
    run_styles,
    slide_titles,
    twins,
    word_structure,
    xml_runs,
)
from crawler.content.documents.office_repair.binary_runs import DAMAGE, uint16
from crawler.content.documents.office_repair.sheet_dates import SheetDates
from crawler.content.documents.storage import properties_of, stream_of, unlocked
from crawler.content.readers import NEEDS_PASSWORD, Unreadable

_FIRST_FORMAT_OF_WORD_97 = 106
_OLD_POWERPOINT_STREAMS = ("PersistentStorage Directory", "PP40")
_NO_TEXT = "it has no text: it is empty, or holds only pictures"
_TAG = re.compile(r"<[^>]*>")


class _Encrypted(Unreadable):
    """The file may yet open without a password."""


def read(body: bytes, content_type: str, url: str) -> Document:
    try:
        return _read_unencrypted(body, url)
    except _Encrypted:
        return _read_unencrypted(unlocked(body), url)


def _read_unencrypted(body: bytes, url: str) -> Document:
    if body.startswith(signatures.OLE):
        _check_storage(body)
    kind = anydoc.format_from_bytes(body)
    if kind not in signatures.OFFICE_TYPE_BY_EXTENSION:
        raise Unreadable("it is damaged, or is no Word, PowerPoint, Excel or OpenDocument file")
    if body.startswith(signatures.ZIP):
        html, properties = _read_package(body)
    elif kind == "rtf":
        html, properties = run_styles.with_tags(_html_of(rtf_runs.marked(body))), {}
    else:
        html, properties = _read_storage(body, kind), properties_of(body)
        if kind == "ppt":  # PowerPoint took it from the first slide once, often that of another talk
            properties.pop("title", None)
    if not _TAG.sub("", html).strip():
        raise Unreadable(_NO_TEXT)
    extension = "xls" if kind == "xlsx" and body.startswith(signatures.OLE) else kind
    opening = "" if kind in ("xlsx", "ods") else None  # a workbook's headings only name its sheets
    return assemble(html, properties, url, signatures.OFFICE_TYPE_BY_EXTENSION[extension], opening=opening)


def _check_storage(body: bytes) -> None:
    """anydoc would call these files damaged or empty."""
    with contextlib.suppress(*DAMAGE):
        if stream_of(body, "EncryptedPackage"):
            raise _Encrypted(NEEDS_PASSWORD)
        if any(stream_of(body, name) for name in _OLD_POWERPOINT_STREAMS):
            raise Unreadable("it is too old: it is in the format of PowerPoint 95 or earlier")
        if 0 < uint16(stream_of(body, binary_doc.STREAM), 2) < _FIRST_FORMAT_OF_WORD_97:
            raise Unreadable("it is too old: it is in the format of Word 95 or earlier")


def _read_storage(body: bytes, kind: str) -> str:
    if kind == "ppt":
        with contextlib.suppress(*DAMAGE):
            body = slide_titles.moved_in_storage(body)
    html = twins.html_of(body, _html_of_doc if kind == "doc" else _html_of)
    if kind == "ppt":
        html = ppt_numbering.with_labels(html, body)
    return with_hidden_links(html, links.in_storage(body))


def _read_package(body: bytes) -> tuple[str, dict[str, str]]:
    """What anydoc would get wrong is mended or marked in the file beforehand."""
    properties = {}
    with package.opened(body) as archive:
        parts = package.Parts(archive)
        if any(b"encryption-data" in xml for xml in parts.contents(r"META-INF/manifest\.xml")):
            raise Unreadable(NEEDS_PASSWORD)
        for metadata in parts.trees(r"docProps/core\.xml|meta\.xml"):
            properties = package.properties_in(metadata)
        dates = SheetDates(parts)
        word_structure.mend(parts)
        opendocument_structure.mend(parts)
        opendocument_lists.mend(parts)
        charts.mend(parts)
        slide_titles.move_in_package(parts)
        xml_runs.mark(parts)
        numbering.mend(parts)
        targets = links.in_package(parts)
        body = parts.edited_archive() or body
        del parts  # a large file's trees take much of the memory that anydoc needs
    html = dates.restore(run_styles.with_tags(_html_of(body)))
    return with_hidden_links(html, targets), properties


def _html_of(body: bytes) -> str:
    return office_html.write(_parsed(body))


def _html_of_doc(body: bytes) -> str:
    document, text_boxes = _parsed(body), []
    with contextlib.suppress(*DAMAGE, Unreadable):
        if copy := binary_doc.text_boxes_alone(body):
            text_boxes = _parsed(copy).blocks
    return office_html.write(document, text_boxes)


def _parsed(body: bytes) -> anydoc.Document:
    try:
        return anydoc.to_document(body)
    except anydoc.EncryptedError:
        raise _Encrypted(NEEDS_PASSWORD) from None
    except anydoc.ResourceLimitError as error:
        raise Unreadable(f"it is too large once unpacked: {error}") from None
    except anydoc.ConvertError as error:
        if "has no slide list" in str(error):  # a template has none, and is not damaged
            raise Unreadable(_NO_TEXT) from None
        raise Unreadable(f"it is damaged: {error}") from None
