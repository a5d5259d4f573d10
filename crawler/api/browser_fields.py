"""The fields of a request that concern the browser, where Firecrawl's differ from the options."""

from typing import Any

_SCREENSHOT_SETTINGS = ("quality", "viewport")


def translate_browser_fields(given: dict[str, Any], warnings: list[str]) -> None:
    """Turn those in `given` into options."""
    if isinstance(given.get("wait_for"), int):  # as text it is the option of that name, a selector
        given.setdefault("render_wait_seconds", given.pop("wait_for") / 1000)
    if "formats" in given:
        names = ["screenshot" if each == "screenshot@fullPage" else each for each in given["formats"]]
        given["formats"] = [_without_settings(each, warnings) for each in names]
    if "actions" in given:
        given["actions"] = [_without_settings(each, warnings) for each in given["actions"]]


def _without_settings(asked: Any, warnings: list[str]) -> Any:
    """A format or an action, less its nulls and what cannot be chosen about a screenshot."""
    if not isinstance(asked, dict):
        return asked
    kept = {name: value for name, value in asked.items() if value is not None}
    if kept.get("type") == "screenshot":
        for name in _SCREENSHOT_SETTINGS:
            if kept.pop(name, None) is not None:
                warnings.append(f"a screenshot's {name} is not supported here and was ignored")
    return kept
