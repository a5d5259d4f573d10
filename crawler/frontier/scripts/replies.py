"""A script's results on the wire: the Lua that writes them, beside the Python that reads them.

They are one flat list, which costs Redis least. A list follows its length, and so does an optional shape.
"""

from collections.abc import Callable, Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

import orjson

from crawler.frontier.scripts import headers
from crawler.frontier.scripts.headers import Field, Shape

Reader = Callable[[Iterator[Any]], Any]


def _hash(flat: list[bytes]) -> dict[str, str]:
    """From the reply of HGETALL."""
    texts = [each.decode(errors="surrogateescape") for each in flat]
    return dict(zip(texts[::2], texts[1::2], strict=True))


_SCALAR_READERS: dict[str, Reader] = {
    "text": lambda values: None if (text := next(values)) is None else text.decode(errors="replace"),
    "bytes": next,
    "integer": next,
    "flag": lambda values: bool(next(values)),
    "json": lambda values: orjson.loads(text) if (text := next(values)) else None,
    "hash": lambda values: _hash(next(values)),
}


@cache
def reader(shape: Shape) -> Reader:
    """A function that takes these fields from a reply, and gives them as attributes."""
    fields = [(field.name, _field_reader(field)) for field in shape]
    return lambda values: SimpleNamespace(**{name: read(values) for name, read in fields})


def _field_reader(field: Field) -> Reader:
    read = _SCALAR_READERS.get(field.type) or reader(headers.shape(field.type))
    if field.is_list:
        return lambda values: [read(values) for _ in range(next(values))]
    if field.optional and field.type not in headers.SCALARS:
        return lambda values: read(values) if next(values) else None
    return read


def lua_writer(shape: Shape) -> str:
    """A Lua module that is a function from the table of these results to the reply."""
    body = _write_shape(shape, "results", 0)
    return f"return function(results)\nlocal out, n = {{}}, 0\n{body}\nreturn out\nend"


def _append(expression: str) -> str:
    return f"n = n + 1 out[n] = {expression}"


def _write_shape(shape: Shape, source: str, depth: int) -> str:
    return "\n".join(_write_field(field, f"{source}.{field.path}", depth) for field in shape)


def _write_field(field: Field, source: str, depth: int) -> str:
    if field.is_list:
        item = _write_field(field._replace(is_list=False), f"item{depth}", depth + 1)
        return (
            f"{_append('#' + source)}\nfor i = 1, #{source} do\nlocal item{depth} = {source}[i]\n{item}\nend"
        )
    if field.type in headers.SCALARS:
        return _append(f"{source} or false")  # a nil would end the list
    fields = _write_shape(headers.shape(field.type), source, depth)
    return f"{_append(source + ' and 1 or 0')}\nif {source} then\n{fields}\nend" if field.optional else fields
