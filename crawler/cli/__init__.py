"""The `crawler` command. Each command is imported only when it is run, so that help is quick."""

import inspect
import os
import sys
import warnings
from typing import Any, NoReturn

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

from crawler.errors import CrawlerError, UsageError, printable
from crawler.memory import lasting_objects
from crawler.version import __version__

_COMMANDS = {
    "One machine": {
        "crawl": ("crawl", "Crawl sites into a folder. The same command again resumes."),
        "refresh": ("refresh", "Recrawl a folder in place, and write what changed."),
        "scrape": ("single", "Print single pages as Markdown, or as JSON."),
        "map": ("single", "List a site's URLs, from its sitemaps and links."),
    },
    "Cluster": {
        "enqueue": ("cluster", "Create a crawl, or add seeds to one."),
        "worker": ("cluster", "Run workers, which serve every running crawl."),
        "sink": ("cluster", "Write every crawl's results to DIR/NAME/."),
    },
    "Control": {
        "status": ("control", "Show crawls, workers, and what holds the rate down."),
        "pause": ("control", "Stop a crawl from taking new URLs."),
        "resume": ("control", "Let a paused, cancelled or failed crawl go on."),
        "cancel": ("control", "End a crawl. Its waiting URLs stay queued."),
        "delete": ("control", "Free a crawl's Redis keys. Its files are kept."),
    },
    "Results": {
        "search": ("index", "Print the passages of a crawl that best answer a question."),
        "sync": ("index", "Make a PostgreSQL or OpenSearch index equal to a crawl."),
        "why": ("results", "Say what became of a URL."),
        "stats": ("results", "Count an output folder's pages and discards, or list its broken links."),
        "export": ("results", "Write one Markdown file a page, or llms.txt."),
    },
    "Services": {
        "serve": ("serve", "Serve the HTTP API and the dashboard."),
        "keys": ("keys", "Manage API keys and their credits."),
        "mcp": ("mcp", "Serve MCP on standard input and output."),
    },
}


def make_app() -> App:
    app = App(
        name="crawler",
        help="Tiptoe: a polite, exactly-once web crawler.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), json_list=False, show_default=False),
    )
    for place, (title, commands) in enumerate(_COMMANDS.items()):
        group = Group(title, sort_key=place)
        for order, (name, (module, summary)) in enumerate(commands.items()):
            target = f"crawler.cli.{module}:{name}_command"
            app.command(target, name=name, help=summary, group=group, sort_key=order)
    return app


def _fail(message: object, status: int) -> NoReturn:
    from crawler.wording import for_command_line

    print(f"crawler: {printable(for_command_line(message))}", file=sys.stderr)
    sys.exit(status)


def _run() -> Any:
    with lasting_objects():  # the command's modules are imported here
        command, bound, _ = make_app().parse_args(print_error=False, exit_on_error=False)
    result = command(*bound.args, **bound.kwargs)
    if inspect.iscoroutine(result):
        from crawler.runs.process import run_process

        return run_process(result)
    return result


def main() -> NoReturn:
    warnings.simplefilter("ignore", DeprecationWarning)
    try:
        status = _run()
        sys.stdout.flush()
    except UnusedCliTokensError as error:
        extra = " ".join(error.unused_tokens or ())
        _fail(f"too many arguments: {extra!r}; put quotes around a value that has spaces", 2)
    except CycloptsError as error:
        error.verbose = False
        _fail(" ".join(str(error).split()), 2)
    except CrawlerError as error:
        _fail(error, 2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error, 1)
    sys.exit(status or 0)
