"""Writes docs/options.md from the model of the options. Run it after changing one:

python scripts/options_page.py
"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from cyclopts import App
from pydantic.alias_generators import to_camel

from crawler.cli import make_app
from crawler.config import Config, flag
from crawler.model.options import Options
from crawler.model.options.group import Heading
from crawler.model.options.tags import ADJUSTABLE, SECRET, Api

PAGE = Path(__file__).parent.parent / "docs" / "options.md"
INTRODUCTION = """\
<!-- Made by `python scripts/options_page.py`. Edit the options' docstrings or that script, not this file. -->
# Options

These are the options of a crawl. [Crawling](crawling.md) explains how they work together. A command's own
flags, such as `search --limit` and `sync --to`, are listed by `crawler COMMAND --help`.

Each option has one spelling for each interface:

| Interface | Example |
|---|---|
| Command line | `--max-pages 50 --format markdown --format links` |
| A TOML file given to `--config` | `max-pages = 50` and `format = ["markdown", "links"]` |
| [Python](python.md) | `max_pages=50, formats=["markdown", "links"]` |
| [HTTP API](api.md) | `{"maxPages": 50, "formats": ["markdown", "links"]}` |

In the tables below:

- Callers of the API cannot set an option that has no API name. The server may also bound the values that they
  give, and the API has [fields of its own](api.md#requests).
- A *repeatable* flag may be given several times. Elsewhere the option is a list.
- An *adjustable* option may be changed when you resume a crawl. The others are fixed once it has started,
  except those under Run, which apply to one run of a command.
- A *secret* is never shown or written to the output folder, so give it again to resume or refresh.
"""


def commands_with_options(app: App) -> Iterator[tuple[str, set[str]]]:
    """Each command's name, with the options that it or its subcommands take."""
    for name in app:
        if not name.startswith("-"):
            function = app[name].default_command
            taken = _shared_flags(function) if function else set()
            yield name, taken.union(*(options for _, options in commands_with_options(app[name])))


def _shared_flags(command: Any) -> set[str]:
    """The flags that `with_flags` gave a command. One of its own may have the name of an option."""
    own = command.__code__.co_varnames[: command.__code__.co_argcount + command.__code__.co_kwonlyargcount]
    return set(inspect.signature(command).parameters) - set(own)


def choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in choices(argument)]


def default(name: str) -> str:
    value = Config.model_fields[name].default
    if Config.model_fields[name].default_factory or value is None or value == ():
        return ""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return f"{value:,.15g}"
    return ", ".join(f"`{each}`" for each in (value if isinstance(value, tuple) else [value]))


def flags(name: str) -> str:
    field = Config.model_fields[name]
    spellings = [flag(name)]
    if name == "output_dir":
        spellings.append("-o")
    if field.annotation in (bool, bool | None) and field.default is not False:
        spellings.append(flag(name).replace("--", "--no-"))
    return ", ".join(f"`{each}`" for each in spellings)


def meaning(name: str) -> str:
    field = Config.model_fields[name]
    sentences = [" ".join((field.description or "").split())]
    if values := choices(field.annotation):
        sentences.append("Values: " + ", ".join(f"`{each}`" for each in values) + ".")
    marks = {
        "repeatable": Config.is_repeatable(name),
        "adjustable": ADJUSTABLE in field.metadata,
        "secret": SECRET in field.metadata,
    }
    if found := [mark for mark, applies in marks.items() if applies]:
        sentences.append(f"*{', '.join(found).capitalize()}.*")
    outside_code = r"<(?=[^`]*(?:`[^`]*`[^`]*)*$)"
    return re.sub(outside_code, "&lt;", " ".join(sentences)).replace("|", r"\|")


def page() -> str:
    commands = dict(commands_with_options(make_app()))
    lines = [INTRODUCTION.rstrip()]
    for heading in Heading:
        lines += ["", f"## {heading.value}", ""]
        lines += ["| Flag | Python | API | Default | Meaning | Commands |", "|---|---|---|---|---|---|"]
        for name in Config.model_fields:
            if Config.heading_of(name) is heading:
                api_name = f"`{to_camel(name)}`" if name in Options.tags_of(Api) else ""
                takers = ", ".join(command for command, taken in commands.items() if name in taken)
                cells = [flags(name), f"`{name}`", api_name, default(name), meaning(name), takers]
                lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
