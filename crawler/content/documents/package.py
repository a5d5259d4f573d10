"""The zip archives of XML that Office, OpenDocument and EPUB files are."""

import contextlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from lxml import etree

from crawler.content.readers import NEEDS_PASSWORD, Unreadable

XmlElement = etree._Element  # lxml's documented name for it

_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True, collect_ids=False)
_MAIN_PARTS = ("word/document.xml", "content.xml", "xl/sharedStrings.xml")
_MEDIA = re.compile(r"/(?:media|embeddings)/|^Pictures/")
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
                raise Unreadable(NEEDS_PASSWORD)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, etree.XMLSyntaxError) as error:
        raise Unreadable(f"it is damaged: {error}") from None


def parse(xml: bytes) -> XmlElement:
    return etree.fromstring(xml, _PARSER)


def attribute(element: XmlElement | None, wanted: str) -> str:
    """An attribute's value, in whatever namespace."""
    attributes = [] if element is None else element.items()
    return next((value for name, value in attributes if name.rpartition("}")[2] == wanted), "")


def local_name(element: XmlElement) -> str:
    return str(element.tag).rpartition("}")[2]


def namespace_of(element: XmlElement) -> str:
    """In braces, as it stands before a name."""
    return str(element.tag).removesuffix(local_name(element))


def rename(element: XmlElement, name: str) -> None:
    element.tag = namespace_of(element) + name


def properties_in(metadata: XmlElement) -> dict[str, str]:
    properties = {}
    for name, tags in _PROPERTY_ELEMENTS.items():
        for tag in tags:
            if values := [each.text.strip() for each in metadata.iter(f"{{*}}{tag}") if each.text]:
                properties[name] = ", ".join(values) if name in ("author", "keywords") else values[0]
                break
    return properties


class Parts:
    """The parts of an archive, of which some are edited. Only those that need it are parsed."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = list(dict.fromkeys(archive.namelist()))
        self._contents: dict[str, bytes] = {}
        self._edited: dict[str, XmlElement] = {}

    def contents(self, names: str) -> list[bytes]:
        """The parts whose names match a regular expression, as the archive has them."""
        return [self._content(name) for name in self._named(names)]

    def trees(self, names: str, sign: bytes = b"") -> Iterator[XmlElement]:
        """The trees of those parts in which the regular expression `sign` is found, to read."""
        return (tree for _, tree in self._parsed(names, sign))

    def edit(self, names: str, sign: bytes = b"") -> Iterator[XmlElement]:
        """The same trees, to change."""
        for name, tree in self._parsed(names, sign):
            self._edited[name] = tree
            yield tree

    def edited_archive(self) -> bytes | None:
        """A copy of the archive with the edits, if there are any, and without its pictures."""
        if not self._edited:
            return None
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as written:
            for name in self._names:
                if name in self._edited:
                    written.writestr(name, etree.tostring(self._edited[name], encoding="utf-8"))
                elif not _MEDIA.search(name):
                    written.writestr(name, self._contents.get(name) or self._archive.read(name))
        return copy.getvalue()

    def _parsed(self, names: str, sign: bytes) -> Iterator[tuple[str, XmlElement]]:
        """A lesser part that is not well formed is left as it is, since the text can do without it."""
        for name in self._named(names):
            if re.search(sign, self._content(name)):
                try:
                    tree = self._edited[name] if name in self._edited else parse(self._content(name))
                except etree.XMLSyntaxError:
                    if name in _MAIN_PARTS:
                        raise
                else:
                    yield name, tree

    def _named(self, names: str) -> list[str]:
        return list(filter(re.compile(names).fullmatch, self._names))

    def _content(self, name: str) -> bytes:
        if name not in self._contents:
            self._contents[name] = self._archive.read(name)
        return self._contents[name]
