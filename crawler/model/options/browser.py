"""When and how pages are rendered in a browser."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from crawler.model.options.content import Selector
from crawler.model.options.group import Heading, OptionGroup
from crawler.model.options.tags import MAP, SCRAPE, SHAPES_CONTENT, Added, Api

MOST_WAIT_SECONDS = 60


def _as_json(action: Any) -> Any:
    return json.dumps(action) if isinstance(action, dict) else action


def _check_actions(actions: tuple[str, ...]) -> tuple[str, ...]:
    if not actions:
        return actions
    from crawler.model.actions import complete_action  # slow to import

    actions = tuple(map(complete_action, actions))
    if sum(json.loads(action).get("milliseconds", 0) for action in actions) > MOST_WAIT_SECONDS * 1000:
        raise ValueError(f"their waits may add up to {MOST_WAIT_SECONDS} s at most")
    return actions


Actions = Annotated[tuple[Annotated[str, BeforeValidator(_as_json)], ...], AfterValidator(_check_actions)]


class BrowserOptions(OptionGroup):
    heading = Heading.BROWSER

    render: Annotated[Literal["auto", "http", "browser"], SCRAPE, MAP, SHAPES_CONTENT, Api()] = "auto"
    """auto uses the browser only for script shells and challenge pages."""
    render_wait_seconds: Annotated[float, Field(ge=0, le=MOST_WAIT_SECONDS), SCRAPE, MAP, Api()] = 0
    """Extra time for a page's scripts in the browser."""
    wait_for: Annotated[Selector | None, SCRAPE, SHAPES_CONTENT, Api(), Added(before=None)] = None
    """A CSS selector: render every page, and read it only once an element matches."""
    click: Annotated[Selector | None, SCRAPE, SHAPES_CONTENT, Api(), Added(before=None)] = None
    """A CSS selector: render every page, and click this while it is there and the page grows."""
    max_scrolls: Annotated[int, Field(ge=0, le=1000), SCRAPE, MAP, Api(), Added(before=0)] = 10
    """The most times that a rendered page is scrolled to its end to load more."""
    actions: Annotated[
        Actions, SCRAPE, SHAPES_CONTENT, Api(most_items=50, most_characters=20_000), Added(before=[])
    ] = ()
    """A step to take on every page in the browser, as JSON: {"type": "click", "selector": "#more"}."""
    hash_routes: Annotated[bool, MAP, Api(), Added(before=False)] = True
    """Follow the #/route links of rendered pages as pages of their own."""

    def needs_browser_for(self) -> str | None:
        """The option that sends every HTML page to the browser, as a message would name it."""
        if "screenshot" in getattr(self, "formats", ()):
            return "`formats` screenshot"
        for name in ("wait_for", "click", "actions"):
            if getattr(self, name):
                return f"`{name}`"
        return "`render` browser" if self.render == "browser" else None

    @model_validator(mode="after")
    def _check_browser_is_allowed(self) -> Self:
        if self.render == "http" and (option := self.needs_browser_for()):
            raise ValueError(f"{option} needs the browser, which `render` http turns off")
        return self
