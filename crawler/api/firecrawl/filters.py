"""Firecrawl's includePaths and excludePaths, which are regular expressions rather than globs."""

from typing import Any

from crawler.errors import UsageError
from crawler.model.expressions import check_expressions


def translate_path_filters(options: dict[str, Any], *, on_whole_url: bool) -> None:
    """Move the expressions among the path filters to the options that take expressions.

    Blank filters are dropped. One that holds `**` is no regular expression, and stays a glob.
    """
    for kind in ("include", "exclude"):
        name = f"{kind}_paths"
        filters = [each for each in options.pop(name, ()) if each.strip()]
        expressions = tuple(each for each in filters if "**" not in each)
        try:
            check_expressions(expressions)
        except ValueError as error:
            raise UsageError(f"`{name}`: {error}") from None
        target = f"{kind}_urls" if on_whole_url else f"{kind}_path_patterns"
        options[target] = [*options.get(target, ()), *expressions]
        options[name] = [each for each in filters if "**" in each]
