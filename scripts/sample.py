"""`crawler crawl` with the given arguments. If they name no seed, it crawls a sample site on loopback."""

import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from cyclopts import CycloptsError

from crawler.cli import main, make_app

SITE = Path(__file__).parent / "sample-site"
PORT = 8631  # the same each time, so that a second run resumes the first
DEFAULTS = {"output_dir": ["-o", "sample-output"], "min_delay_seconds": ["--min-delay-seconds", "0.25"]}


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments, directory=str(SITE))

    def log_message(self, *_: object) -> None:
        pass


def sample_arguments() -> list[str]:
    """Nothing, if the arguments say what to crawl or are for the command to complain about."""
    try:
        command, given, _ = make_app().parse_args(print_error=False, exit_on_error=False)
    except CycloptsError:
        return []
    sources = {"url", "seeds", "seeds_file", "since", "config", "resume"}
    if command.__name__ != "crawl_command" or sources & given.arguments.keys():
        return []
    try:
        server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    except OSError:
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/"
    print(f"No URL given: crawling a sample site at {url}", file=sys.stderr)
    return [url, *(word for name, flag in DEFAULTS.items() if name not in given.arguments for word in flag)]


if __name__ == "__main__":
    sys.argv.insert(1, "crawl")
    sys.argv[2:2] = sample_arguments()
    main()
