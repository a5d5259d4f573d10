"""Assembles the Lua scripts. A script's header names the shared files it uses and its flags."""

import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from crawler.frontier import keys
from crawler.model import leases

_CONSTANTS = (
    f"local PREFIX, LEASE_MS = '{keys.PREFIX}', {round(leases.LEASE_SECONDS * 1000)}\n"
    f"local SUSPECT_LAPSES, FATAL_LAPSES = {leases.SUSPECT_LAPSES}, {leases.FATAL_LAPSES}\n"
)


class Script(NamedTuple):
    source: str
    sha: str


def _header(source: str, name: str) -> list[str]:
    match = re.search(rf"^-- {name}: (.*)$", source, re.MULTILINE)
    return match[1].split() if match else []


@cache
def load(name: str, *, even_if_full: bool = False) -> Script:
    """A declared script is refused up front by a full Redis, rather than failing half-way."""
    folder = files("crawler.frontier") / "lua"
    body = (folder / f"{name}.lua").read_text()
    flags = _header(body, "flags") + ["allow-oom"] * even_if_full
    shared = [(folder / "shared" / f"{part}.lua").read_text() for part in _header(body, "uses")]
    shebang = f"#!lua flags={','.join(flags)}" if flags else "#!lua"
    source = "\n".join([shebang, _CONSTANTS, *shared, body])
    return Script(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())
