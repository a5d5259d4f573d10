"""Makes the scripts that Redis runs from the transitions' files and the modules that they require.

Each module becomes a function, so it has its own scope, and it costs a call nothing unless that gets to
require it. Transitions with the same flags share one script, so Redis compiles and keeps their modules once.
A call's first argument says which to run.
"""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

from crawler.frontier.scripts import arguments, generated, headers, replies
from crawler.frontier.scripts.arguments import Argument
from crawler.frontier.scripts.headers import Shape

_REQUIRE = re.compile(r"require\('([\w.]+)'\)")
_INDENT_AND_COMMENT = re.compile(r"^(?: +(?:--.*)?|--.*)", re.MULTILINE)
_SOURCE_MAP = "source_map"
_PRELUDE = """local loaded, module_numbered = {}, nil
local function require(number)
  local module = loaded[number]
  if module == nil then
    module = module_numbered(number)()
    loaded[number] = module
  end
  return module
end
function module_numbered(number)
"""
_MAIN = """end
return require('lib.faults').run(function() return require(ARGV[1] + 0) end)"""


@dataclass(frozen=True, slots=True)
class Script:
    source: str
    sha: str
    offsets: dict[str, int]
    """For each file, how many lines of the source come before it."""
    entry_point: int
    """The number of the module that runs this transition."""
    write: arguments.Writer
    read: replies.Reader

    def encode(self, fields: dict[str, Any]) -> list[Argument]:
        out: list[Argument] = [self.entry_point]
        self.write(SimpleNamespace(**fields), out)
        return out

    def decode(self, reply: list[Any]) -> Any:
        return self.read(iter(reply))

    def locate(self, message: str) -> str:
        """A message from Lua's compiler, with the real file and line."""

        def place(match: re.Match[str]) -> str:
            line = int(match[1])
            offset, file = max((offset, file) for file, offset in self.offsets.items() if offset < line)
            return f"{file}:{line - offset}"

        return re.sub(r"user_script:(\d+)", place, message)


@dataclass(frozen=True, slots=True)
class _Bundle:
    source: str
    sha: str
    offsets: dict[str, int]
    numbers: dict[str, int]


def _shapes(name: str) -> tuple[Shape, Shape]:
    """A transition's arguments and results."""
    sections = headers.sections(name)
    return sections.get("Arguments", ()), sections.get("Results", ())


@cache
def _text_of(module: str) -> str:
    """A module's Lua. Its comments are left out, and its lines keep their numbers."""
    kind, _, name = module.partition(".")
    if kind == "run":
        return f"return require('reply.{name}')(require('{name}')(require('arguments.{name}')))"
    if kind == "arguments":
        return arguments.lua_reader(_shapes(name)[0])
    if kind == "reply":
        return replies.lua_writer(_shapes(name)[1])
    if module in headers.sources():
        return _INDENT_AND_COMMENT.sub("", headers.sources()[module]).rstrip()
    return generated.modules()[module]


def _required(roots: list[str]) -> list[str]:
    found = list(roots)
    for module in found:
        required = dict.fromkeys(_REQUIRE.findall(_text_of(module)))
        found += [each for each in required if each not in found and each != _SOURCE_MAP]
    return found


def _search(low: int, high: int) -> list[str | int]:
    """The lines of a binary search that returns the module with a number. A number stands for its text."""
    if low == high:
        return ["return function()", low, "end"]
    middle = (low + high) // 2
    return [f"if number <= {middle} then", *_search(low, middle), "else", *_search(middle + 1, high), "end"]


@cache
def _bundle(flags: tuple[str, ...], transitions: tuple[str, ...]) -> _Bundle:
    modules = [*_required(["lib.faults", *(f"run.{name}" for name in transitions)]), _SOURCE_MAP]
    lines = [f"#!lua flags={','.join(flags)}" if flags else "#!lua", *_PRELUDE.splitlines()]
    offsets = {"the prelude": 0}
    for step in _search(1, len(modules)):
        if isinstance(step, str):
            lines.append(step)
        elif (module := modules[step - 1]) == _SOURCE_MAP:  # it is last, so all offsets are known
            files = ", ".join(f"{{ name = '{file}', offset = {offset} }}" for file, offset in offsets.items())
            lines.append(f"return {{ {files} }}")
        else:
            is_file = module in headers.sources()
            offsets[module.replace(".", "/") + ".lua" if is_file else f"generated {module}"] = len(lines)
            lines += _text_of(module).split("\n")
    numbers = {module: number for number, module in enumerate(modules, 1)}
    source = _REQUIRE.sub(lambda match: f"require({numbers[match[1]]})", "\n".join([*lines, _MAIN]))
    return _Bundle(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest(), offsets, numbers)


@cache
def load(name: str, *, even_if_full: bool = False) -> Script:
    """The script that runs lua/NAME.lua."""
    flags = headers.flags(name)
    if even_if_full:
        bundle = _bundle((*flags, "allow-oom"), (name,))
    else:
        bundle = _bundle(flags, tuple(each for each in headers.transitions() if headers.flags(each) == flags))
    takes, gives = _shapes(name)
    write, read = arguments.writer(takes), replies.reader(gives)
    return Script(bundle.source, bundle.sha, bundle.offsets, bundle.numbers[f"run.{name}"], write, read)
