"""Lines that are redrawn in place on a terminal."""

import contextlib
from collections.abc import Callable, Iterator

from crawler.errors import printable


@contextlib.contextmanager
def redrawn(*, stderr: bool) -> Iterator[Callable[[list[str]], None]]:
    """Yields the function that draws. On standard error the lines vanish at the end."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(
        console=Console(stderr=stderr), auto_refresh=False, transient=stderr, redirect_stdout=False
    ) as live:
        yield lambda lines: live.update(
            Text("\n".join(map(printable, lines)), no_wrap=True, overflow="ellipsis"), refresh=True
        )
