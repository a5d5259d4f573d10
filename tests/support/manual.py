"""Reading the manual's examples, and running them in a shell as its reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.processes import REPO


def section(page, heading):
    """The text of a page of docs/ from a second-level heading to the next."""
    return (REPO / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def code_blocks(text, language):
    return [
        each.content for each in MarkdownIt().parse(text) if each.type == "fence" and each.info == language
    ]


def replaced(text, replacements):
    """The text with a test's own addresses in place of the manual's."""
    return re.sub("|".join(map(re.escape, replacements)), lambda match: replacements[match[0]], text)


def shell_env(cli):
    """`crawler`, `python3` and `psql` are those of the tests, and the home folder is the test's."""
    path = [Path(sys.executable).parent, REPO / ".tools/bin", cli.env["PATH"]]
    return cli.env | {"PATH": os.pathsep.join(map(str, path)), "HOME": str(cli.folder)}


def shell(cli, script, folder=None):
    """Runs a script, which must succeed, and returns all that it printed."""
    done = subprocess.run(
        ["bash", "-e", "-c", script],
        cwd=folder or cli.folder,
        env=shell_env(cli),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout
