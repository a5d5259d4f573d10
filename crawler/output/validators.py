"""What a recrawl keeps of a stored page, in order to recognise it when it asks again."""

import xxhash

_VALIDATORS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
_DECIDING_HEADERS = (*_VALIDATORS, "content-type", "x-robots-tag", "refresh")


def conditions_for(headers: dict[str, str]) -> dict[str, str]:
    """The request headers that ask whether the response with these headers has changed."""
    return {ask: headers[name] for name, ask in _VALIDATORS.items() if _is_plain(headers.get(name))}


def _is_plain(value: str | None) -> bool:
    return bool(value and value.isascii() and value.isprintable())


def headers_digest(headers: dict[str, str]) -> str:
    """Covers the headers that bear on a page's record, or on how it is asked for next time."""
    return xxhash.xxh3_64_hexdigest(ascii([headers.get(name) for name in _DECIDING_HEADERS]).encode())


def title_digest(title: str | None) -> str:
    return xxhash.xxh32_hexdigest((title or "").encode())
