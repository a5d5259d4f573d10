"""Errors that are expected. Each message is one line that names the cause and the remedy."""

import importlib.util
import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class CrawlerError(Exception):
    """The job cannot be done. The command exits with status 1."""


class UsageError(CrawlerError, ValueError):
    """The request itself is wrong. The command exits with status 2."""


class NoSuchCrawl(CrawlerError):
    """Redis holds no crawl of that name."""


class ReleaseTooOld(CrawlerError):
    """A crawl was stored by a later release, with an option or a value that this one does not know."""


class Refusal(CrawlerError):
    """Going on could damage or mix up stored output, so nothing was touched."""


def require_extra(extra: str, module: str) -> None:
    """Fail with the install command unless `module`, which `extra` brings, can be imported."""
    if importlib.util.find_spec(module) is None:
        raise CrawlerError(
            f"this needs the '{extra}' extra: run pip install '.[{extra}]' in the Tiptoe checkout "
            f"(the distribution is tiptoe-crawler[{extra}])"
        )


def printable(text: object) -> str:
    """Crawled or user text as one line that cannot steer a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))
