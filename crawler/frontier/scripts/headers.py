"""Reads the Lua files, whose opening comments declare what crosses to and from Python.

    -- Arguments:
    --   crawl: text     What the field means, if that needs saying.
    --   links: Link[]
    -- Results:
    --   added: integer
    -- Flags: allow-oom

A type is one of SCALARS, or a shape that some header declares in the same way under its own name.
`[]` after it makes a list, and `?` lets it be absent. A field named `lease.depth` is read through
that path, and arrives as `lease_depth`.
"""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

SCALARS = ("text", "bytes", "integer", "number", "flag", "json", "hash")
_SECTION = re.compile(r"^-- (\w+):\n((?:--   .*\n)+)", re.MULTILINE)
_FIELD = re.compile(r"--   ([\w.]+): (\w+)(\[\])?(\?)?(?:  .*)?")


class Field(NamedTuple):
    path: str
    type: str
    is_list: bool = False
    optional: bool = False

    @property
    def name(self) -> str:
        return self.path.replace(".", "_")

    @property
    def is_single(self) -> bool:
        """Whether it is always exactly one value on the wire."""
        return self.type in SCALARS and self.type != "hash" and not self.is_list and not self.optional


Shape = tuple[Field, ...]


@cache
def sources() -> dict[str, str]:
    """Each file's text by its module's name: lua/lib/queue.lua is lib.queue."""
    root = files("crawler.frontier") / "lua"
    found = {}
    for prefix, folder in (("", root), ("lib.", root / "lib"), ("reports.", root / "reports")):
        for file in folder.iterdir():
            if file.name.endswith(".lua"):
                found[prefix + file.name.removesuffix(".lua")] = file.read_text(encoding="utf-8")
    return dict(sorted(found.items()))


def _field(module: str, line: str) -> Field:
    match = _FIELD.fullmatch(line)
    if not match:
        raise SyntaxError(f"the header of {module} has a line that is not `name: type`: {line}")
    return Field(match[1], match[2], is_list=bool(match[3]), optional=bool(match[4]))


@cache
def sections(module: str) -> dict[str, Shape]:
    found = _SECTION.findall(sources()[module])
    return {title: tuple(_field(module, line) for line in lines.splitlines()) for title, lines in found}


@cache
def shape(name: str) -> Shape:
    (declared,) = (sections(module)[name] for module in sources() if name in sections(module))
    return declared


@cache
def reports() -> dict[str, Shape]:
    """The arguments of each report, by its module. Every report has the first two."""
    common = (Field("lease.id", "text"), Field("lease.sent", "flag"))
    modules = [module for module in sources() if module.startswith("reports.")]
    return {module: common + sections(module).get("Arguments", ()) for module in modules}


def transitions() -> list[str]:
    """The modules that Python can run."""
    return [module for module in sources() if "." not in module]


@cache
def flags(module: str) -> tuple[str, ...]:
    """Redis's script flags. Without allow-oom, a full Redis refuses the script before it starts."""
    match = re.search(r"^-- Flags: (.*)$", sources()[module], re.MULTILINE)
    return tuple(match[1].split()) if match else ()
