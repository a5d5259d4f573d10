"""One Markdown file a page."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from crawler.errors import CrawlerError, Refusal
from crawler.formats.render import nearest_markdown
from crawler.output.read.exported import ExportedFiles
from crawler.output.read.view import View

_ADDRESS = re.compile(r"(?:(https?)://)?([^/?]*?)(?::([0-9]{1,5}))?(?:/([^?]*))?(\?.*)?", re.DOTALL)
_PLAIN = re.compile(r"[a-z0-9_][a-z0-9_.-]*")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)  # reserved on Windows
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_NAME_BYTES = 100
_FOLDER_LEVELS = 7


def _tidy(text: str) -> str:
    """Text as a name that every common file system takes."""
    name = re.sub(r"[^\w.-]+", "_", unquote(text)).encode()[:_NAME_BYTES].decode(errors="ignore")
    name = name.lstrip(".-").rstrip(".") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


def _folder(text: str) -> str:
    return re.sub(r"\.(md)$", r"_\1", _tidy(text.lower()), flags=re.IGNORECASE)  # only files end in .md


def file_name(url: str, salt: str = "") -> Path:
    """A relative path that depends on the URL alone.

    A path that does not spell its URL exactly, in lower-case ASCII, gets `~` and the URL's hash. No other
    path has a `~`, so two URLs never share one, even where case and Unicode form are ignored.
    """
    match = _ADDRESS.fullmatch(url)
    assert match, "every part of the pattern is optional"
    scheme, host, port, path, query = match.groups("")
    *folders, leaf = path.split("/")
    site = "_".join(filter(None, [_tidy(host), "http" if scheme == "http" else "", port]))
    tidy = [_folder(each) for each in folders[:_FOLDER_LEVELS]]
    stem = _tidy((leaf or "index") + query)
    exact = (
        [_tidy(host), *tidy, stem] == [host, *folders, leaf or "index"]
        and all(map(_PLAIN.fullmatch, [host, *tidy, stem]))
        and not (query or salt or leaf == "index" or "_" in host)
    )
    digest = hashlib.blake2b(f"{url} {salt}".encode(), digest_size=8).hexdigest()
    return Path(site, *tidy, f"{stem}.md" if exact else f"{stem}~{digest}.md")


def _quoted(text: str) -> str:
    """A YAML double-quoted scalar: JSON's, less the characters that YAML forbids or folds."""
    return _NOT_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))


def _write(out: Path, name: Path, text: str, listed: ExportedFiles) -> None:
    path = out / name
    if not path.resolve().is_relative_to(out):
        raise Refusal(f"a symbolic link leads {path} out of {out}: remove it, or export to another folder")
    content = text.encode()
    listed.add(name, content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def markdown_files(view: View, convert: Callable[[Mapping[str, Any]], str]) -> Iterator[tuple[Path, str]]:
    """The name and text of a file for every page that has content."""
    written: set[int] = set()
    for line in view.lines("pages"):
        page = line.parse()
        if (content := nearest_markdown(page, convert)) is None:
            continue
        url = str(page.get("final_url") or page["url"])
        name = file_name(url)
        if hash(name) in written:  # files of two crawls, joined by hand, can repeat a URL
            name = file_name(url, salt=f"{line.source.part} {line.number}")
        written.add(hash(name))
        front = f"---\nurl: {_quoted(url)}\ntitle: {_quoted(str(page.get('title') or ''))}\n---\n\n"
        yield name, front + content.rstrip("\n") + "\n"


def export_markdown(directory: Path, out: Path, convert: Callable[[Mapping[str, Any]], str]) -> int:
    """Write every page that has content under `out`, and return how many there were.

    The files that an earlier export wrote for pages that have gone are deleted.
    """
    out, view = out.resolve(), View(directory)
    listed = ExportedFiles(out, view.state.seeds if view.state else ())
    written = 0
    for name, text in markdown_files(view, convert):
        _write(out, name, text, listed)
        written += 1
    if not written:
        raise CrawlerError(
            f"{directory} holds no page content: crawl again with `formats` html or markdown, "
            "and without `no_store`"
        )
    if view.state and not view.shipped("pages"):  # otherwise these may be only some of its pages
        listed.prune()
    return written
