"""When and how pages are rendered in a browser."""

from typing import Annotated, Literal

from pydantic import Field

from crawler.model.options.group import Heading, OptionGroup
from crawler.model.options.tags import MAP, SCRAPE, SHAPES_CONTENT, Api


class BrowserOptions(OptionGroup):
    heading = Heading.BROWSER

    render: Annotated[Literal["auto", "http", "browser"], SCRAPE, MAP, SHAPES_CONTENT, Api()] = "auto"
    """auto uses the browser only for script shells and challenge pages."""
    render_wait_seconds: Annotated[float, Field(ge=0, le=60), SCRAPE, MAP, Api()] = 0
    """Extra time for a page's scripts in the browser."""
