"""The zip archives of XML that Office, OpenDocument and EPUB files are."""

import contextlib
import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping

from lxml import etree

from crawler.content.readers import Unreadable

XmlElement = etree._Element  # lxml's documented name for it

_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)
# The three families share Dublin Core. For each property, the first of these elements that is there counts.
_PROPERTY_ELEMENTS = {
    "title": ("title",),
    "author": ("initial-creator", "creator"),
    "description": ("description", "subject"),
    "keywords": ("keywords", "keyword"),
    "language": ("language",),
    "created": ("created", "creation-date", "date"),
    "modified": ("modified",),
}


@contextlib.contextmanager
def opened(body: bytes) -> Iterator[zipfile.ZipFile]:
    """The archive. A fault in it, or in a part that the block reads, is raised as Unreadable."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise Unreadable("it is encrypted, and needs a password")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, etree.XMLSyntaxError) as error:
        raise Unreadable(f"it is damaged: {error}") from None


def parse(xml: bytes) -> XmlElement:
    return etree.fromstring(xml, _PARSER)


def attribute(element: XmlElement | None, local_name: str) -> str:
    """An attribute's value, in whatever namespace."""
    attributes = [] if element is None else element.items()
    return next((value for name, value in attributes if name.rpartition("}")[2] == local_name), "")


def properties_in(metadata: XmlElement) -> dict[str, str]:
    properties = {}
    for name, tags in _PROPERTY_ELEMENTS.items():
        for tag in tags:
            if values := [each.text.strip() for each in metadata.iter(f"{{*}}{tag}") if each.text]:
                properties[name] = ", ".join(values) if name in ("author", "keywords") else values[0]
                break
    return properties


def with_parts(archive: zipfile.ZipFile, replacements: Mapping[str, XmlElement]) -> bytes:
    """A copy of the archive in which some parts are replaced."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as written:
        for name in dict.fromkeys(archive.namelist()):
            if name in replacements:
                written.writestr(name, etree.tostring(replacements[name], encoding="utf-8"))
            else:
                written.writestr(name, archive.read(name))
    return copy.getvalue()
