"""Makes one script of a transition's file and the modules that it requires.

Each module becomes a function, so it has its own scope, and it runs only if a call gets to require it.
"""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

from crawler.frontier.scripts import arguments, generated, headers, replies
from crawler.frontier.scripts.arguments import Argument

_REQUIRE = re.compile(r"require\('([\w.]+)'\)")
_PRELUDE = """local modules, loaded = {}, {}
local function require(name)
  local module = loaded[name]
  if module == nil then
    module = modules[name]()
    loaded[name] = module
  end
  return module
end
"""
_MAIN = """return require('lib.faults').run(function()
  return require('reply')(require('{name}')(require('arguments')))
end)"""


@dataclass(frozen=True, slots=True)
class Script:
    source: str
    sha: str
    offsets: dict[str, int]
    """For each file, how many lines of the source come before it."""
    write: arguments.Writer
    read: replies.Reader

    def encode(self, fields: dict[str, Any]) -> list[Argument]:
        out: list[Argument] = []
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


@cache
def _requirements(source: str) -> list[str]:
    return sorted(set(_REQUIRE.findall(source)) - {"source_map"})


def _required(roots: list[str], available: dict[str, str]) -> list[str]:
    found = list(roots)
    for module in found:
        found += [each for each in _requirements(available[module]) if each not in found]
    return found


@cache
def load(name: str, *, even_if_full: bool = False) -> Script:
    """The script for lua/NAME.lua."""
    takes, gives = (headers.sections(name).get(title, ()) for title in ("Arguments", "Results"))
    available = headers.sources() | generated.modules()
    available |= {"arguments": arguments.lua_reader(takes), "reply": replies.lua_writer(gives)}
    roots = [name, "lib.faults", "arguments", "reply"]
    if any(field.type == "Report" for field in takes):
        roots += headers.reports()

    flags = headers.flags(name) + (["allow-oom"] if even_if_full else [])
    source = (f"#!lua flags={','.join(flags)}\n" if flags else "#!lua\n") + _PRELUDE
    offsets = {"the prelude": 0}
    for module in _required(roots, available):
        source += f"modules['{module}'] = function()\n"
        is_file = module in headers.sources()
        offsets[module.replace(".", "/") + ".lua" if is_file else f"generated {module}"] = source.count("\n")
        source += available[module].rstrip() + "\nend\n"
    files = ", ".join(f"{{ name = '{file}', offset = {offset} }}" for file, offset in offsets.items())
    source += f"modules.source_map = function() return {{ {files} }} end\n" + _MAIN.format(name=name)
    sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
    return Script(source, sha, offsets, arguments.writer(takes), replies.reader(gives))
