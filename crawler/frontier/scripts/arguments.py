"""A script's arguments on the wire: the Python that writes them, beside the Lua that reads them.

A shape's single fields go first and then the others. A list follows its length, an optional field
follows 1 or is just 0, and a report follows the name of its module.
"""

import re
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any

import orjson

from crawler.frontier.scripts import headers
from crawler.frontier.scripts.headers import Field, Shape

Argument = str | bytes | int | float
Writer = Callable[[Any, list[Argument]], None]

_CONVERT: dict[str, Callable[[Any], Argument]] = {"flag": int, "json": orjson.dumps}
_LUA_READ = {"integer": "{} + 0", "number": "{} + 0", "flag": "{} == '1'"}
_LUA_PREAMBLE = """local argv, at, arguments = ARGV, 1, nil
local function slice(first, last) -- unpack() is quickest, but takes only a few thousand
  local list = { unpack(argv, first, math.min(last, first + 999)) }
  for i = first + 1000, last do list[i - first + 1] = argv[i] end
  return list
end"""


def _singles(shape: Shape) -> list[Field]:
    """Those that need no conversion come first."""
    return sorted((field for field in shape if field.is_single), key=lambda field: field.type in _CONVERT)


@cache
def writer(shape: Shape) -> Writer:
    """A function that appends an object's attributes to a list of arguments."""
    plain = [field for field in _singles(shape) if field.type not in _CONVERT]
    if len(plain) < 2:  # for one name, attrgetter gives no tuple
        plain = []
    get_plain = attrgetter(*(field.path for field in plain)) if plain else lambda _: ()
    others = _singles(shape)[len(plain) :] + [field for field in shape if not field.is_single]
    steps = [(attrgetter(field.path), _field_writer(field)) for field in others]

    def write(value: Any, out: list[Argument]) -> None:
        out += get_plain(value)
        for get, write_field in steps:
            write_field(get(value), out)

    return write


def _field_writer(field: Field) -> Writer:
    if field.optional:
        write_present = _field_writer(field._replace(optional=False))

        def write_optional(value: Any, out: list[Argument]) -> None:
            out.append(int(value is not None))
            if value is not None:
                write_present(value, out)

        return write_optional
    if field.is_list and field.type in headers.SCALARS and field.type not in _CONVERT:
        return _write_plain_list
    if field.is_list:
        write_item = _field_writer(field._replace(is_list=False))

        def write_list(items: Any, out: list[Argument]) -> None:
            out.append(len(items))
            for item in items:
                write_item(item, out)

        return write_list
    if field.type == "hash":
        return _write_hash
    if field.type == "Report":
        return _write_report
    if field.type in _CONVERT:
        return lambda value, out: out.append(_CONVERT[field.type](value))
    if field.type in headers.SCALARS:
        return lambda value, out: out.append(value)
    return writer(headers.shape(field.type))


def _write_plain_list(items: Any, out: list[Argument]) -> None:
    out.append(len(items))
    out += items


def _write_hash(mapping: dict[str, Argument], out: list[Argument]) -> None:
    out.append(2 * len(mapping))
    for pair in mapping.items():
        out += pair


@cache
def _report_writer(class_name: str) -> tuple[str, Writer]:
    """PageFetched is handled by lua/reports/page_fetched.lua."""
    module = "reports." + re.sub(r"(?<!^)(?=[A-Z])", "_", class_name).lower()
    if module not in headers.reports():
        raise TypeError(f"{class_name} is not a report that the frontier knows")
    return module, writer(headers.reports()[module])


def _write_report(report: Any, out: list[Argument]) -> None:
    module, write = _report_writer(type(report).__name__)
    out.append(module)
    write(report, out)


def lua_reader(shape: Shape) -> str:
    """A Lua module that is the table of these arguments, which follow the call's first.

    An absent field is false. A report also has `apply`, the function that its module returns.
    """
    return f"{_LUA_PREAMBLE}\n{_read_shape(shape, 'arguments', 0)}\nreturn arguments"


def _read_scalar(field: Field, place: str) -> str:
    return _LUA_READ.get(field.type, "{}").format(f"argv[{place}]")


def _read_shape(shape: Shape, target: str, depth: int, *constants: str) -> str:
    singles, others = _singles(shape), [field for field in shape if not field.is_single]
    items = [f"{field.name} = {_read_scalar(field, f'at + {n}')}" for n, field in enumerate(singles, 1)]
    items += [f"{field.name} = false" for field in others]
    lines = [f"{target} = {{ {', '.join([*constants, *items])} }}", f"at = at + {len(singles)}"]
    return "\n".join(lines + [_read_field(field, f"{target}.{field.name}", depth) for field in others])


def _read_field(field: Field, target: str, depth: int) -> str:
    if field.optional:
        present = _read_field(field._replace(optional=False), target, depth)
        return f"at = at + 1\nif argv[at] == '1' then\n{present}\nend"
    if field.type == "hash":
        return _read_field(Field(field.path, "bytes", is_list=True), target, depth)
    if field.is_list and field.type in ("text", "bytes"):
        return f"at = at + 1\n{target} = slice(at + 1, at + argv[at])\nat = at + argv[at]"
    if field.is_list:
        item = _read_field(field._replace(is_list=False), f"item{depth}", depth + 1)
        loop = f"for i = 1, argv[at] + 0 do\nlocal item{depth}\n{item}\nlist[i] = item{depth}\nend"
        return f"at = at + 1\ndo\nlocal list = {{}}\n{loop}\n{target} = list\nend"
    if field.type == "Report":
        cases = []
        for module, shape in headers.reports().items():
            report = _read_shape(shape, target, depth, f"apply = require('{module}')")
            cases.append(f"if module == '{module}' then\n{report}\n")
        return f"at = at + 1\nlocal module = argv[at]\n{'else'.join(cases)}end"
    if field.type in headers.SCALARS:
        return f"at = at + 1\n{target} = {_read_scalar(field, 'at')}"
    return _read_shape(headers.shape(field.type), target, depth)
