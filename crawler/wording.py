"""Rewords a message for the interface that shows it.

Low layers name an option by its field, in backticks: "raise `max_pages`". The command line shows that as
--max-pages, the API as maxPages, and Python as it is. URLs and quoted text are never changed, so put
crawled or user text into a message with `!r`.
"""

import logging
import re
from collections.abc import Callable

from pydantic.alias_generators import to_camel

from crawler.config import Config, flag

# Discards that format version 1 stored name options by their flags, so those are recognised too.
_FIELD_OF = {f"`{name}`": name for name in Config.model_fields}
_FIELD_OF |= {flag(name): name for name in Config.model_fields}
_URL_QUOTE_OR_OPTION = re.compile(
    r"""
    ://\S*
    | (?<![^\s(]) (?: '(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+" | `[a-z_]+` | --[a-z-]+ )
    """,
    re.VERBOSE,
)


def reword(message: object, spell: Callable[[str], str]) -> str:
    """The message, with each option that it names written as `spell(field)`."""

    def replace(match: re.Match[str]) -> str:
        field = _FIELD_OF.get(match[0])
        return spell(field) if field else match[0]

    return _URL_QUOTE_OR_OPTION.sub(replace, str(message))


def for_command_line(message: object) -> str:
    return reword(message, flag)


def for_api(message: object) -> str:
    return reword(message, to_camel)


class CommandLineFormatter(logging.Formatter):
    """Writes log lines with options as flags."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return for_command_line(super().formatMessage(record))
