"""A benchmark's command line, and its figures as Markdown and JSON."""

import argparse
import json
import os
import platform
import re
import sys
from pathlib import Path


def command_line(name, description):
    parser = argparse.ArgumentParser(
        prog=f"scripts/benchmark {name}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    return parser


def add_choices(parser, flag, choices, default=None):
    """A flag that selects some of `choices`, by default all."""
    default = list(default or choices)
    parser.add_argument(
        flag, nargs="+", choices=list(choices), default=default, help=f"default: {' '.join(default)}"
    )


def progress(text):
    print(text, file=sys.stderr, flush=True)


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    return f"{len(os.sched_getaffinity(0))} cores of {processor}, Python {platform.python_version()}"


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else value


class Report:
    """Prints each table as it comes and saves it at once, so that a run cut short keeps what it had."""

    def __init__(self, path):
        self._path = path
        self._figures = {"machine": machine(), "arguments": sys.argv[1:], "tables": {}}
        print(f"On {self._figures['machine']}.")

    def table(self, title, rows):
        """Rows are dictionaries with the same keys, which head the columns."""
        rule = ["---" if isinstance(value, str) else "---:" for value in rows[0].values()]
        print(f"\n### {title}\n")
        for cells in (rows[0], rule, *(map(_cell, row.values()) for row in rows)):
            print(f"| {' | '.join(cells)} |", flush=True)
        self._figures["tables"][title] = rows
        if self._path:
            self._path.write_text(json.dumps(self._figures, indent=1, ensure_ascii=False) + "\n")
