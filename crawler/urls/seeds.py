"""Seeds as people give them: one typed address, or a file of them."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path

from crawler import limits
from crawler.errors import UsageError, printable
from crawler.urls import tables
from crawler.urls.normalise import resolve
from crawler.urls.parts import has_public_suffix, is_loopback, site_of

_SAMPLE_LINES = 500
_MAX_COLUMNS = 500
_INVISIBLE = " \t\r\n\xa0\u200b\u200e\u200f\u3000\ufeff"
_WEB_SCHEME = re.compile(r"https?:", re.IGNORECASE)
_OTHER_SCHEME = re.compile(
    r"[a-z][a-z0-9+.-]*:/|(?:mailto|tel|sms|javascript|data|about|urn):", re.IGNORECASE
)
_AUTHORITY = re.compile(r"(?:https?:[/\\]*|//)?([^/\\?#]*)", re.IGNORECASE)
_GOOD_ORIGIN = re.compile(r"https?://(?:(?:[\w-]+\.?)++|\[[0-9a-f:]+\])(?::\d+)?/")
_BARE_IPV6 = re.compile(r"[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*", re.IGNORECASE)
_IPV4 = re.compile(r"\d+\.\d+\.\d+\.\d+")
# None of these is a top-level domain.
_FILE_NAME = re.compile(r"\.(?:txt|[ct]sv|jsonl?|toml|xml|html?|php|pdf|xlsx?|docx?|png|jpe?g|gif|gz)$", re.I)
_UNREADABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffd]")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:/+", re.IGNORECASE)
_IMAGE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|ico)(?:\?|$)", re.IGNORECASE)
_FILE_OR_DOMAIN = re.compile(r"\.(?:md|py|sh|rs|pl|cc|so|ai|ps|zip|mov|java)$")
_MEANT_AS_SEED = re.compile(r":/|^\S*\w\.[a-z]{2}|\w\.[a-z]{2,63}(?:/|$)", re.IGNORECASE)
_SEED_HEADING = re.compile(r"(?:url|web ?site|site|address|link|page|seed|domain|host)s?", re.IGNORECASE)
_MISTYPED_SCHEME = re.compile(r"https?://https?[:/]", re.IGNORECASE)
_LOGIN = re.compile(r"(?:[a-z]+:/+)?+(?:[^/?#]*@|[^/?#\[]*:(?!\d*(?:[/?#]|$)).*@)", re.IGNORECASE)
_DOTTED_HEADING = re.compile(r"[\w.]+\.(?:url|uri|href|host|domain)", re.IGNORECASE)
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"%PDF-")


def _refusal(text: str, cause: str) -> UsageError:
    before, at, after = text.rpartition("@")
    scheme = match[0] if (match := _SCHEME.match(before)) else ""
    # A password may hold any character, so all that could be one is hidden.
    if at and (":" in before.removeprefix(scheme) or (scheme and "/" not in before.removeprefix(scheme))):
        text = f"{scheme}***@{after}"
    shown = text if len(text) <= 100 else text[:100] + "..."
    return UsageError(f"'{printable(shown)}' is not a usable seed: {cause}")


def _with_scheme(text: str, authority: str) -> str:
    """The URL meant by an address typed without a scheme."""
    if _OTHER_SCHEME.match(text):
        raise _refusal(text, "only http:// and https:// URLs can be crawled")
    address = text.removeprefix("//")
    if ":" in authority and _BARE_IPV6.fullmatch(authority):
        address, authority = address.replace(authority, f"[{authority}]", 1), f"[{authority}]"
    host, port = authority, ""
    if ":" in authority and not authority.endswith("]"):
        host, _, port = authority.rpartition(":")
    if not host:
        raise _refusal(text, "it has no host; give a URL such as https://example.com/")
    if _FILE_NAME.search(host):
        raise _refusal(text, "it looks like a file name; a file of seeds is given with `seeds_file`")
    # The URL standard would read 3.14 as the address 3.0.0.14.
    if host.rstrip(".").rpartition(".")[2].isdigit() and not _IPV4.fullmatch(host):
        raise _refusal(text, "a number is not a host; give a URL such as https://example.com/")
    # A server on this machine rarely has a certificate.
    local = is_loopback(host.strip("[]"))
    return f"http://{address}" if port == "80" or (local and port != "443") else f"https://{address}"


def parse_seed(text: str) -> str:
    """The http(s) URL that a seed stands for. Raises UsageError if there is none."""
    text = text.strip(_INVISIBLE)
    if len(text) > limits.URL_LENGTH:
        raise _refusal(text, f"it is longer than {limits.URL_LENGTH} characters")
    if _UNREADABLE.search(text):
        raise _refusal(text, "it holds a control character or bytes that are not UTF-8")
    authority = match[1] if (match := _AUTHORITY.match(text)) else ""
    if "@" in text and ("@" in authority or _LOGIN.match(text)):
        if text == authority and ":" not in text.removeprefix("mailto:"):
            raise _refusal(text, "it is an e-mail address; give the site's URL")
        raise _refusal(
            text, "it holds a user name or password; send those with `headers` 'Authorization: ...'"
        )
    url = resolve(text if _WEB_SCHEME.match(text) else _with_scheme(text, authority))
    if url and _MISTYPED_SCHEME.match(url):
        raise _refusal(text, "it must start with one http:// or https://, colon included")
    if " " in text:
        if " " in authority:
            raise _refusal(text, "a host name cannot hold a space")
        if " http://" in text or " https://" in text:
            raise _refusal(text, "it holds more than one URL; give each on its own")
    if url is None or not _GOOD_ORIGIN.match(url):
        raise _refusal(text, "its host or port is not valid; give a URL such as https://example.com/")
    if len(url) > limits.URL_LENGTH:
        raise _refusal(text, f"it is longer than {limits.URL_LENGTH} characters once escaped")
    return url


def _parse_cell(cell: str) -> str:
    """Like parse_seed, but in a file a lone word is a heading or a note, not a host."""
    url = parse_seed(cell)
    if "." not in cell and ":" not in cell and "." not in url and site_of(url).host != "localhost":
        raise _refusal(cell, "it is neither a URL nor a domain name")
    return url


def _likelihood(cell: str) -> int:
    """How strongly a cell suggests that its column holds the seeds."""
    try:
        host = site_of(_parse_cell(cell)).host
    except UsageError:
        return 0
    if _WEB_SCHEME.match(cell):
        return 20 if _IMAGE.search(cell) else 30
    if has_public_suffix(host):
        return 5 if _FILE_OR_DOMAIN.search(host) else 10
    return 4 if _IPV4.fullmatch(host) or ":" in cell or host == "localhost" else 1


def _best_column(sample: list[tables.Line], delimiter: str) -> tuple[int, int]:
    """The likeliest column and its score. Of equals, the leftmost."""
    scores: Counter[int] = Counter()
    headed = set()
    for _, cells in tables.rows(iter(sample), delimiter):
        for column, cell in enumerate(map(str.strip, cells[:_MAX_COLUMNS])):
            scores[column] += _likelihood(cell)
            if _SEED_HEADING.fullmatch(cell):
                headed.add(column)
    for column in headed:  # enough to settle a tie, not to outweigh the content
        scores[column] += scores[column] // 4
    return scores.most_common(1)[0] if scores else (0, 0)


def _is_split(sample: list[tables.Line], delimiter: str, named_csv: bool) -> bool:
    """For lines that start with a URL: whether the delimiter ends the URL or is part of it."""
    rows = [cells for _, cells in tables.rows(iter(sample), delimiter)]
    data = [cells for cells in rows if _likelihood(cells[0].strip())]
    wide = [cells for cells in data if len(cells) > 1]
    above = rows[: rows.index(data[0])]
    if len(wide) * 2 < len(data):
        return False
    if above and len(above[-1]) > 1 and any(len(cells) == len(above[-1]) for cells in wide):  # a header
        return True
    # No URL goes on with a space or a quote, and few with a comma straight after a folder or a page.
    ended = [
        cells
        for cells in wide
        if not cells[-1]
        or not _likelihood(line := delimiter.join(cells))
        or " " in line
        or (_WEB_SCHEME.match(cells[1]) and "?" not in cells[0])
        or (cells[0].endswith(("/", ".html", ".htm")) and "=" not in cells[1])
    ]
    if len(wide) < len(data):
        return len(ended) * 2 >= len(data)
    return bool(ended) or (named_csv and not above and len({len(cells) for cells in wide}) == 1)


def _layout(sample: list[tables.Line], named_csv: bool) -> tuple[str, int]:
    """The delimiter and the column of the seeds. A plain list is a table whose delimiter is never met."""
    best = (-1, tables.NO_DELIMITER, 0)
    for delimiter in "\t;,|":
        if not any(delimiter in line for _, line in sample):
            continue
        column, score = _best_column(sample, delimiter)
        if score > max(best[0], 0) and (
            column or delimiter == "\t" or _is_split(sample, delimiter, named_csv)
        ):
            best = (score, delimiter, column)
    # A stray line with a comma does not make a table of a list.
    if best[0] * 2 < _best_column(sample, tables.NO_DELIMITER)[1]:
        return tables.NO_DELIMITER, 0
    return best[1:]


def _seeds(
    lines: Iterator[tables.Line], named_csv: bool, on_bad: Callable[[int, str], None]
) -> Iterator[str]:
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := re.match(r'"?sep=(.)', sample[0][1], re.IGNORECASE)):
        del sample[0]
        delimiter, column = declared[1], _best_column(sample, declared[1])[0]
    else:
        delimiter, column = _layout(sample, named_csv)
    # Titles and headers are what stands above the first seed, so a file without seeds has none.
    in_heading = any(_likelihood(cell) for _, cell in tables.column(iter(sample), delimiter, column))
    for number, cell in tables.column(chain(sample, lines), delimiter, column):
        if in_heading and _DOTTED_HEADING.fullmatch(cell):
            continue
        try:
            url = _parse_cell(cell)
        except UsageError as error:
            if not in_heading or _MEANT_AS_SEED.search(cell):
                on_bad(number, str(error) if cell else f"there is no URL in column {column + 1}")
        else:
            in_heading = False
            yield url


def read_seeds(path: Path, on_bad: Callable[[int, str], None]) -> Iterator[str]:
    """Stream the seeds of a list, CSV or TSV file (`-` is standard input).

    A line without a usable seed goes to `on_bad` with its number. A file that cannot be read raises
    UsageError when the first seed is asked for.
    """
    name = printable(path)
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            start = file.read(8)
            if start.startswith(_PACKED):
                raise UsageError(
                    f"the seeds file {name} is a workbook or an archive: save it as CSV, or unpack it"
                )
            yield from _seeds(tables.lines(start, file), path.suffix.lower() == ".csv", on_bad)
    except IsADirectoryError:
        raise UsageError(f"the seeds file {name} is a folder: name a text or CSV file") from None
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise UsageError(f"cannot read the seeds file {name}: {error.strerror}; check the path") from None
