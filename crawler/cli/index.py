"""`crawler search` and `sync`."""

import contextlib
import sys
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path

import orjson

from crawler.cli import display
from crawler.cli.results import crawl_folder
from crawler.cli.screen import redrawn
from crawler.errors import UsageError
from crawler.index.excerpts import excerpt
from crawler.index.passages import context_of
from crawler.index.progress import Progress
from crawler.index.target import SyncTarget
from crawler.plugins.importing import import_plugin

_BAR_WIDTH = 30


@contextlib.contextmanager
def _progress_bar() -> Iterator[Progress]:
    """On a terminal, a bar once the work has lasted a moment. Elsewhere, a line now and then."""
    with contextlib.ExitStack() as stack:
        is_terminal, draw = sys.stderr.isatty(), None
        due = time.monotonic() + (0.3 if is_terminal else 5)

        def progress(activity: str, done: int, total: int) -> None:
            nonlocal draw, due
            if time.monotonic() < due:
                return
            due = time.monotonic() + (0.1 if is_terminal else 15)
            share = min(done / (total or 1), 1)
            if is_terminal:
                draw = draw or stack.enter_context(redrawn(stderr=True))
                draw([f"{activity} [{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:.0%}"])
            else:
                display.say(f"{activity}: {share:.0%}")

        yield progress


def search_command(
    folder: Path, query: str, /, *, limit: int = 10, json: bool = False, embed: str | None = None
) -> int:
    """Print the passages of a crawl that best answer a question, and exit 1 if there are none.

    The first search builds an index in the folder, and later ones keep it up to date.

    Parameters
    ----------
    folder
        An output folder.
    query
        A question, or some words, in quotes. Put -- before one that starts with a dash.
    limit
        How many passages to print. [default: 10]
    json
        Print one JSON object a passage, with its whole text.
    embed
        The model for searching by meaning, or none. [default: a small local one, with the embed extra]
    """
    from crawler.index.searching import search_folder

    with _progress_bar() as progress:
        found = search_folder(crawl_folder(folder), query, limit=limit, embed=embed, progress=progress)
    if found.warning:
        display.say(found.warning)
    for number, hit in enumerate(found.hits, 1):
        if json:
            print(orjson.dumps(hit).decode())
        else:
            name = context_of(hit.title, hit.headings) or hit.url
            lines = textwrap.wrap(
                excerpt(hit.text, query), 100, initial_indent="   ", subsequent_indent="   "
            )
            display.show(f"{number}. {name}", f"   {hit.url}", *lines, "")
    if not found.hits:
        display.say("No passage matches.")
    return 0 if found.hits else 1


def sync_command(
    folder: Path,
    /,
    *,
    to: str,
    embed: str | None = None,
    label: str | None = None,
    plugin: str | None = None,
    json: bool = False,
) -> None:
    """Make an index equal to a crawl: write the chunks that changed, and delete those that are gone.

    Parameters
    ----------
    folder
        An output folder.
    to
        postgresql://USER@HOST/DATABASE?table=NAME, or opensearch+https://USER:PASSWORD@HOST:PORT/INDEX.
    embed
        Store embeddings too: from a local model (OWNER/NAME, or a folder), or an endpoint's (openai:NAME).
    label
        What marks this crawl's rows. [default: the crawl's id, which a refresh keeps]
    plugin
        module:name of a SyncTarget, for another kind of index.
    json
        Print the counts as JSON.
    """
    from crawler.index.syncing import sync_folder

    target = import_plugin(plugin) if plugin else None
    if plugin and not isinstance(target, SyncTarget):
        raise UsageError(f"the plug-in {plugin} lacks some of the methods of a SyncTarget")
    with _progress_bar() as progress:
        report = sync_folder(
            crawl_folder(folder), to, embed=embed, label=label, target=target, progress=progress
        )
    if json:
        print(orjson.dumps(report).decode())
    display.say(
        f"Wrote {display.counted(report.written, 'chunk')} ({report.embedded:,} embedded), "
        f"deleted {report.deleted:,}, and left {report.unchanged:,} unchanged; their crawl is {report.crawl}"
    )
