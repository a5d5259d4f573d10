"""A cookie, and the files in which browsers and tools save cookies."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import orjson

_LARGEST_FILE = 16 * 1024 * 1024
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f;]")
_NETSCAPE_LINE = re.compile(
    r"(?:#HttpOnly_)?(?P<domain>[^#\s]\S*)\s+(?P<subdomains>TRUE|FALSE)\s+(?P<path>/\S*)\s+"
    r"(?P<secure>TRUE|FALSE)(?:\t| ++)(?P<expires>-?[\d.]*)(?:\t| ++)"
    r"(?P<name>[^\t]*(?=\t)|\S*)\s*(?P<value>.*)",
    re.IGNORECASE,
)
_LONGEST_LINE = 20_000
_FORMATS = "a Netscape cookies.txt or Playwright's storage state"


class Cookie(NamedTuple):
    name: str
    value: str | None
    """None if the site has deleted it."""
    domain: str
    """With a leading dot, it goes to subdomains too."""
    path: str
    secure: bool


def read_cookies_file(source: Any) -> dict[str, Any] | None:
    """The unexpired cookies of a file, in the form of a storage state. `source` may already have that form.

    Raises ValueError, which never quotes the file.
    """
    if source is None:
        return None
    is_file = isinstance(source, str | Path)
    try:
        cookies = [
            _checked(each) for each in _entries(_read(source) if is_file else source) if _is_live(each)
        ]
    except (KeyError, TypeError, AttributeError):
        raise ValueError(f"each cookie needs a name, a value and a domain, as in {_FORMATS}") from None
    if not cookies:
        raise ValueError("it holds no cookie that has not expired: log in, and save the cookies again")
    return {"cookies": [cookie._asdict() for cookie in cookies]}


def _read(path: str | Path) -> Any:
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig") as file:  # noqa: PTH111, PTH123
            text = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise ValueError(f"cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8: save it as UTF-8") from None
    if len(text) > _LARGEST_FILE:
        raise ValueError("the file is larger than 16 MiB")
    if not text.lstrip().startswith(("{", "[")):
        return list(_netscape_entries(text))
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} of the file is not valid JSON") from None


def _netscape_entries(text: str) -> Iterator[dict[str, Any]]:
    """The standard library's reader insists on a first line that curl and many exporters do without."""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or (line.startswith("#") and not line.startswith("#HttpOnly_")):
            continue
        if len(line) > _LONGEST_LINE or not (fields := _NETSCAPE_LINE.fullmatch(line)):
            raise ValueError(f"line {number} of the file is not a cookie: give {_FORMATS}")
        dot = "." if fields["subdomains"].upper() == "TRUE" else ""
        yield fields.groupdict() | {
            "domain": dot + re.sub(r":\d+$", "", fields["domain"].lstrip(".")),  # wget adds the port
            "secure": fields["secure"].upper() == "TRUE",
        }


def _entries(state: Any) -> Any:
    return state["cookies"] if isinstance(state, Mapping) else state


def _is_live(entry: Mapping[str, Any]) -> bool:
    """A cookie that lasts until the browser closes has an expiry of 0 or -1, or none."""
    try:
        expires = float(entry.get("expires") or entry.get("expirationDate") or 0)
    except ValueError:
        raise ValueError("a cookie's expiry must be in seconds since 1970") from None
    return expires <= 0 or expires > time.time()


def _checked(entry: Mapping[str, Any]) -> Cookie:
    name, value, path = entry["name"], entry["value"], entry.get("path") or "/"
    if _UNSENDABLE.search(name + value + path):
        raise ValueError("a cookie holds a semicolon or a control character")
    return Cookie(name, value, entry["domain"].strip().lower(), path, entry.get("secure") is True)
