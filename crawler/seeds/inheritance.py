"""A recrawl takes the seeds, options and plug-ins of the crawl before it."""

import re
from typing import Any

from crawler.config import Config
from crawler.errors import UsageError
from crawler.model.options import Options
from crawler.output.state import FolderState

_DEFAULT_USER_AGENT = re.compile(r"TiptoeBot/\S+")


def inherit(config: Config, earlier: FolderState) -> Config:
    """`config`, with the earlier crawl's value for whatever it does not name.

    An option that the earlier release lacked gets the value under which that release ran.
    """
    for name in earlier.secrets:
        if name not in config.model_fields_set:
            raise UsageError(
                f"the crawl in {config.since} used `{name}`, which is never saved to disk: give it again"
            )
    inherited: dict[str, Any] = Options.from_stored(earlier.options).public()
    if all(map(_DEFAULT_USER_AGENT.fullmatch, inherited["user_agents"])):
        del inherited["user_agents"]  # it names the release that is asking
    if earlier.plugins:
        inherited["plugins"] = earlier.plugins
    named = {name: getattr(config, name) for name in config.model_fields_set}
    return Config.parse(inherited | named)
