"""The Lua modules that are made from Python's definitions, so that each of those stands once."""

import inspect
from collections.abc import Iterable
from functools import cache

from crawler.frontier import keys, rows
from crawler.model import leases
from crawler.model.records import RETRYABLE

OUTAGE_CODES = ("OOM", "LOADING", "READONLY", "MISCONF", "BUSY", "MASTERDOWN", "NOREPLICAS", "UNBLOCKED")
"""The first words of the error replies that mean an outage."""
UNLIMITED = 10**15

_CONSTANTS = {
    "FORMAT_VERSION": keys.FORMAT_VERSION,
    "LEASE_MS": round(leases.LEASE_SECONDS * 1000),
    "SUSPECT_LAPSES": leases.SUSPECT_LAPSES,
    "FATAL_LAPSES": leases.FATAL_LAPSES,
    "SITEMAP_RANK": leases.SITEMAP_RANK,
    "ORIGIN_RANK": leases.SITEMAP_RANK - 1,  # of robots.txt files and probes
    "MOST_DOMAINS": 2**24,
    "UNLIMITED": UNLIMITED,
}

_CRAWL_KEYS = """
local crawl_keys = { __index = function(known, key)
  known[key] = known.prefix .. keys.CRAWL_KEYS[key]
  return known[key]
end }
function keys.of(crawl) return setmetatable({ prefix = keys.PREFIX .. crawl .. ':' }, crawl_keys) end
return keys"""

_WORDS = """local function words(text)
  local list = {}
  for word in string.gmatch(text, '%S+') do list[#list + 1] = word end
  return list
end"""


def table(fields: Iterable[tuple[str, object]]) -> str:
    return "{ " + ", ".join(f"{name} = {value}" for name, value in fields) + " }"


def _keys() -> str:
    """`keys.READY`, `keys.pace(domain)` and `keys.of(crawl).frontier`."""
    fields = [
        (name, repr(key)) for name, key in vars(keys).items() if name.isupper() and isinstance(key, str)
    ]
    fields.append(("CRAWL_KEYS", table((name, repr(key)) for name, key in keys.CRAWL_KEYS.items())))
    for family in keys.FAMILIES:
        parameters = list(inspect.signature(family).parameters)
        key = family(*(f"' .. {name} .. '" for name in parameters))
        fields.append((family.__name__, f"function({', '.join(parameters)}) return '{key}' end"))
    return f"local keys = {table(fields)}{_CRAWL_KEYS}"


def _take_added(row: rows.Row) -> str:
    """Lua that gives each added field a local, and moves `at` past those that the row has."""
    if not row.added:
        return ""
    blanks = [f"local _{field} = {kind.blank}" for field, kind in row.added.items()]
    cases = [
        f"if name == '{field}' then _{field} = {kind.read.format('value')} "
        for field, kind in row.added.items()
    ]
    return f"""{" ".join(blanks)}
while byte(row, at) == {ord("@")} do
  local name, value, rest = match(row, '^@([%w_]+)=(%S*) ()', at)
  {"else".join(cases)}end
  at = rest or error('a stored row is malformed', 2)
end"""


def _parse(name: str, row: rows.Row) -> str:
    """`parse(row, at)` gives the fields, and the place where they end."""
    pattern = "^" + "".join(f" ?({kind.pattern})" for kind in row.fields.values()) + "()"
    values = [(field, kind.read.format(f"_{field}")) for field, kind in row.fields.items()]
    values += [(field, f"_{field}") for field in row.added]
    return f"""function(row, at)
{_take_added(row)}
local {", ".join(f"_{field}" for field in row.fields)}, stop = match(row, '{pattern}', at)
if not stop then error('a stored {name} row is malformed', 2) end
return {table(values)}, stop
end"""


def _format(row: rows.Row) -> str:
    """A last field of free text is joined on, since string.format would cut it at a zero byte."""
    fields = [(kind.specifier, kind.write.format(f"row.{field}")) for field, kind in row.fields.items()]
    tail = ""
    if list(row.fields.values())[-1].pattern == ".*":
        tail = " .. " + fields.pop()[1]
    specifiers = " ".join(specifier for specifier, _ in fields) + (" " if tail else "")
    text = f"format('{specifiers}', {', '.join(value for _, value in fields)}){tail}"
    for field, kind in row.added.items():
        written = f"format('@{field}={kind.specifier} ', {kind.write.format('row.' + field)})"
        text = f"(row.{field} and row.{field} ~= {kind.blank} and {written} or '') .. {text}"
    return f"function(row) return {text} end"


def row_module(name: str, row: rows.Row) -> str:
    blank = table((field, kind.blank) for field, kind in (row.fields | row.added).items())
    functions = {
        "parse": _parse(name, row),
        "format": _format(row),
        "blank": f"function() return {blank} end",
    }
    helpers = _WORDS if rows.WORDS in row.fields.values() else ""
    aliases = "local byte, match, format = string.byte, string.match, string.format"
    return f"{aliases}\n{helpers}\nreturn {table(functions.items())}"


@cache
def modules() -> dict[str, str]:
    made = {
        "keys": _keys(),
        "constants": "return " + table(_CONSTANTS.items()),
        "constants.outage_codes": "return " + table((code, "true") for code in OUTAGE_CODES),
        "constants.retryable": "return " + table((outcome, "true") for outcome in sorted(RETRYABLE)),
    }
    for name, row in vars(rows).items():
        if isinstance(row, rows.Row):
            made[f"rows.{name.lower()}"] = row_module(name.lower(), row)
    return made
