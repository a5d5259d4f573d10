"""Runs the commands of docs/tutorial.md, and compares what they print with what the page shows."""

import contextlib
import re
import subprocess

import httpx

from tests.support.manual import code_blocks, replaced, shell, shell_env
from tests.support.processes import REPO, free_port, wait_until

END_OF_COMMAND = "-- end of command --"


def steady(printed):
    """The lines, less what differs from run to run: progress, durations and the crawl's id."""
    printed = re.sub(r"after [\d.]+ s", "after a while", printed)
    printed = re.sub(r"(?<=their crawl is )\w+", "ID", printed)
    is_progress = re.compile(r".*(pages/s|: \d+%)$").match
    return [line for line in printed.strip().splitlines() if not is_progress(line)]


def follow(cli, text, folder):
    """Types the text's commands into one shell."""
    steps = [
        step.partition("\n") for step in re.split(r"(?m)^\$ ", "".join(code_blocks(text, "console")))[1:]
    ]
    assert steps
    script = "".join(f"{command}\necho '{END_OF_COMMAND}'\n" for command, _, _ in steps)
    outputs = shell(cli, script, folder).split(END_OF_COMMAND)[:-1]
    for (command, _, shown), printed in zip(steps, outputs, strict=True):
        assert steady(printed) == steady(shown), command


@contextlib.contextmanager
def second_terminal(cli, command, url):
    def answers():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(url).is_success

    with subprocess.Popen(["bash", "-c", f"exec {command}"], env=shell_env(cli)) as server:
        try:
            wait_until(answers, what="the tutorial's site")
            yield
        finally:
            server.kill()


def test_the_tutorial_prints_what_it_shows(cli, request):
    port = free_port()
    page = replaced((REPO / "docs/tutorial.md").read_text(), {"8000": str(port)})
    serving, searching, syncing = re.split("## Crawl it|## Sync it to PostgreSQL", page)
    folder = cli.folder / "tiptoe-tutorial"

    follow(cli, serving, REPO)
    with second_terminal(cli, code_blocks(serving, "sh")[-1], f"http://127.0.0.1:{port}/"):
        follow(cli, searching, folder)
        postgres = request.getfixturevalue("postgres")  # without PostgreSQL, only the rest is skipped
        postgres.execute("CREATE DATABASE mydb")
        database = postgres.url.removesuffix("postgres") + "mydb"
        follow(cli, replaced(syncing, {"postgresql://me@localhost/mydb": database}), folder)
