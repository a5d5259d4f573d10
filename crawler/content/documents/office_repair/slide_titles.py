"""Moving each slide's title before its other shapes.

anydoc reads shapes from back to front. A title that was drawn last would head the next slide's text.
"""

import struct
from collections.abc import Iterator

from crawler.content.documents.office_repair import binary_ppt
from crawler.content.documents.office_repair.binary_runs import uint32
from crawler.content.documents.package import Parts
from crawler.content.documents.storage import stream_of, with_stream

# Kinds of record in a .ppt file [MS-PPT].
_WAY_TO_SHAPES = (0x03EE, 0x040C, 0xF002, 0xF003)  # [SlideContainer], [DrawingContainer], and the two in it
_WAY_TO_TEXT_TYPE = (0xF00D, 0x0F9F)  # [OfficeArtClientTextbox], [TextHeaderAtom]
_SHAPE = 0xF004
_TITLE_TYPES = (0, 6)
_HEADER_BYTES = 8


def move_in_package(parts: Parts) -> None:
    for slide in parts.edit(r"ppt/slides/\w+\.xml", rb'type="(?:ctrTitle|title)"'):
        for shapes in slide.iterfind("{*}cSld/{*}spTree"):
            for placeholder in shapes.findall("{*}sp/*/*/{*}ph"):
                if placeholder.get("type") in ("title", "ctrTitle"):
                    shapes.insert(0, next(placeholder.iterancestors("{*}sp")))


def moved_in_storage(body: bytes) -> bytes:
    """Nothing refers to a shape by its offset, so those of a slide can change places."""
    stream = stream_of(body, binary_ppt.STREAM)
    moved = bytearray(stream)
    for shapes in _contents_at(stream, range(len(stream)), _WAY_TO_SHAPES):
        for shape in _contents_at(stream, shapes, (_SHAPE,)):
            text_types = _contents_at(stream, shape, _WAY_TO_TEXT_TYPE)
            if any(uint32(stream, text_type.start) in _TITLE_TYPES for text_type in text_types):
                start = shape.start - _HEADER_BYTES
                moved[shapes.start : shape.stop] = stream[start : shape.stop] + stream[shapes.start : start]
                break
    return body if moved == stream else with_stream(body, binary_ppt.STREAM, bytes(moved))


def _contents_at(stream: bytes, within: range, way: tuple[int, ...]) -> Iterator[range]:
    """The contents of the records that are reached through records of these kinds."""
    at = within.start
    while at + _HEADER_BYTES <= within.stop:
        _, kind, size = struct.unpack_from("<HHI", stream, at)
        contents = range(at + _HEADER_BYTES, min(at + _HEADER_BYTES + size, within.stop))
        if kind == way[0]:
            yield from _contents_at(stream, contents, way[1:]) if way[1:] else [contents]
        at = contents.stop
