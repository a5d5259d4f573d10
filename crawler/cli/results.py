"""`crawler why`, `stats` and `export`."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

import orjson

from crawler.cli import display
from crawler.cli.connect import connect
from crawler.cli.flags import configure, with_flags
from crawler.config import DEFAULT_OUTPUT_DIR
from crawler.errors import CrawlerError, UsageError
from crawler.model.options import Options
from crawler.output.write.folder import describe
from crawler.urls.normalise import resolve
from crawler.urls.seeds import parse_seed
from crawler.wording import for_command_line

_DOMAINS_SHOWN = 20


def crawl_folder(path: Path) -> Path:
    """A sink's folder stands for the crawl in it, if there is only one."""
    if not path.is_dir() or (path / "checkpoint.json").exists():
        return path
    inside = sorted(found.parent for found in path.glob("*/checkpoint.json"))
    if len(inside) > 1:
        raise UsageError(f"{path} holds several crawls: name one of their folders, such as {inside[0]}")
    return inside[0] if inside else path


@with_flags("output_dir", "redis")
async def why_command(url: str, /, *, json: bool = False, **given: Any) -> None:
    """Say what became of a URL: stored, discarded, waiting or never queued, and by which rule.

    Parameters
    ----------
    url
        The URL.
    json
        Print JSON.
    """
    from crawler.runs.why import explain

    config = configure(given, output_dir=DEFAULT_OUTPUT_DIR)
    url, folder = resolve(url) or parse_seed(url), crawl_folder(config.output_dir or DEFAULT_OUTPUT_DIR)
    async with contextlib.AsyncExitStack() as stack:
        server = None
        try:
            server = await stack.enter_async_context(connect(config))
        except CrawlerError:
            if "redis" in given:  # otherwise the files can tell most of it
                raise
        answer = await explain(folder, url, server)
    answer = dataclasses.replace(answer, detail=for_command_line(answer.detail))
    if json:
        print(orjson.dumps(answer).decode())
        return
    display.show(answer.url, f"  {answer.state}{f' ({answer.rule})' if answer.rule else ''}: {answer.detail}")
    if answer.linked_from:
        display.show(f"  linked from {answer.linked_from}")


def stats_command(path: Path = DEFAULT_OUTPUT_DIR, /, *, broken: bool = False, json: bool = False) -> int:
    """Count an output folder's pages and discards, or list its broken links.

    Parameters
    ----------
    path
        An output folder, or its pages.jsonl. [default: crawl-output]
    broken
        List each broken link with every page that holds it, and exit 1 if there are any.
    json
        Print JSON.
    """
    from crawler.output.read.stats import summarise

    if broken:
        return _broken(crawl_folder(path), json)
    stats = summarise(crawl_folder(path))
    if json:
        print(orjson.dumps(stats, option=orjson.OPT_NON_STR_KEYS).decode())
        return 0
    if stats.incomplete:
        display.show(f"incomplete: {for_command_line(stats.incomplete)}")
    display.show(f"pages: {stats.pages:,}", f"mean size: {display.size(stats.mean_size)}")
    domains = dict(list(stats.by_domain.items())[:_DOMAINS_SHOWN])
    tables: dict[str, dict[Any, int]] = {
        "status": stats.by_status,
        "depth": stats.by_depth,
        "domain": domains,
    }
    for title, counts in tables.items():
        display.show(f"by {title}:", *(f"  {name}: {count:,}" for name, count in counts.items()))
    if len(stats.by_domain) > len(domains):
        display.show(f"  and {len(stats.by_domain) - len(domains):,} more, which --json lists")
    display.show(
        f"discarded: {stats.discarded:,}", *(f"  {name}: {n:,}" for name, n in stats.by_outcome.items())
    )
    if stats.shipped_parts:
        display.say(f"{display.counted(len(stats.shipped_parts), 'part')} moved away and not counted")
    return 0


def _broken(folder: Path, as_json: bool) -> int:
    from crawler.output.read.stats import broken_links, pages_with_unchecked_links

    links = broken_links(folder)
    for link in links:
        link = dataclasses.replace(link, reason=for_command_line(link.reason))
        if as_json:
            print(orjson.dumps(link).decode())
        else:
            display.show(
                f"{link.url}: {link.reason} ({link.outcome})", *(f"  on {page}" for page in link.pages)
            )
    display.say(display.counted(len(links), "broken link"))
    if unchecked := pages_with_unchecked_links(folder):
        display.say(
            f"the site's noindex or nofollow kept the links of {display.counted(unchecked, 'page')} "
            "out of this list: crawl with `ignore_page_robots` to check them"
        )
    return 1 if links else 0


def export_command(folder: Path, /, *, markdown: Path | None = None, llms_txt: Path | None = None) -> None:
    """Write a crawl as one Markdown file a page, or as llms.txt and llms-full.txt.

    Parameters
    ----------
    folder
        An output folder.
    markdown
        The folder for the Markdown files, which have each page's URL and title as front matter.
    llms_txt
        The folder for llms.txt, which lists the pages, and llms-full.txt, which has their main content.
    """
    from crawler.formats.render import markdown_of_html
    from crawler.index.llms_txt import export_llms_txt
    from crawler.output.read.export import export_markdown

    if not (markdown or llms_txt):
        raise UsageError("say what to write: --markdown FOLDER or --llms-txt FOLDER")
    folder = crawl_folder(folder)
    if markdown:
        info = describe(folder) if folder.is_dir() else None
        options = Options.from_stored(info.options if info else {})
        written = export_markdown(folder, markdown, lambda page: markdown_of_html(page, options))
        display.say(f"Wrote {display.counted(written, 'file')} to {markdown}")
    if llms_txt:
        listed = export_llms_txt(folder, llms_txt)
        display.say(f"Wrote llms.txt and llms-full.txt to {llms_txt}, with {display.counted(listed, 'page')}")
