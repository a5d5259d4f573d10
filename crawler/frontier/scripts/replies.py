"""A script's results on the wire: the Lua that writes them, beside the Python that reads them.

They are one flat list, which costs Redis least. A shape's single fields go first and then the others.
A list follows its length, and so does an optional shape.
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


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "text": lambda text: text.decode("utf-8", "replace"),
    "json": lambda text: orjson.loads(text) if text else None,
    "hash": _hash,
}


def _is_single(field: Field) -> bool:
    """Whether it is exactly one value in a reply, where an absent scalar is nil."""
    return field.type in headers.SCALARS and not field.is_list


@cache
def reader(shape: Shape) -> Reader:
    """A function that takes these fields from a reply, and gives them as attributes."""
    single_names = [field.name for field in shape if _is_single(field)]
    decoders = [
        (each.name, _DECODERS[each.type]) for each in shape if _is_single(each) and each.type in _DECODERS
    ]
    flag_names = [field.name for field in shape if _is_single(field) and field.type == "flag"]
    others = [(field.name, _field_reader(field)) for field in shape if not _is_single(field)]

    def read(values: Iterator[Any]) -> Any:
        found = dict(zip(single_names, values, strict=False))
        for name, decode in decoders:
            if found[name] is not None:
                found[name] = decode(found[name])
        for name in flag_names:
            found[name] = bool(found[name])
        for name, read_field in others:
            found[name] = read_field(values)
        return SimpleNamespace(**found)

    return read


def _scalar_reader(kind: str) -> Reader:
    if kind == "flag":
        return lambda values: bool(next(values))
    if kind in _DECODERS:
        return lambda values: _DECODERS[kind](next(values))
    return next


def _field_reader(field: Field) -> Reader:
    read = _scalar_reader(field.type) if field.type in headers.SCALARS else reader(headers.shape(field.type))
    if field.is_list:
        return lambda values: [read(values) for _ in range(next(values))]
    if field.optional:
        return lambda values: read(values) if next(values) else None
    return read


def lua_writer(shape: Shape) -> str:
    """A Lua module that is a function from the table of these results to the reply."""
    body = _write_shape(shape, "results", 0)
    return f"return function(results)\nlocal out, n = {{}}, 0\n{body}\nreturn out\nend"


def _append(expression: str) -> str:
    return f"n = n + 1 out[n] = {expression}"


def _write_shape(shape: Shape, source: str, depth: int) -> str:
    fields = sorted(shape, key=lambda field: not _is_single(field))
    return "\n".join(_write_field(field, f"{source}.{field.path}", depth) for field in fields)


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
