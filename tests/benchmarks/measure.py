"""Running commands and counting what they cost. Linux only."""

import contextlib
import ctypes
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from crawler.local.folder import STATE_DIR
from tests.support.processes import REPO, Commands

CRAWLER = (sys.executable, "-m", "crawler")
PEERS_PYTHON = REPO / ".venv-peers/bin/python"
ENV = {
    # --render auto still looks at every page, but finds no browser for the Python manual's search page.
    "CRAWLER_CHROMIUM": "/nonexistent",
    # Without bytecode, every process would compile all that it imports.
    "PYTHONDONTWRITEBYTECODE": "",
}
_PR_SET_CHILD_SUBREAPER = 36


class Crashed(SystemExit):
    """A command died of a signal."""


@dataclass
class Cost:
    cpu: float = 0
    wall: float = 0


def _waited_for_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextlib.contextmanager
def metered():
    """The cost of every process started in the block, and of their descendants.

    A child's CPU is counted once it is waited for. Orphans are adopted and waited for too, so none
    escapes. Servers started before the block are still running at its end, and so are left out.
    """
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("cannot adopt orphaned processes, so their CPU would go uncounted")
    cost, servers = Cost(), set(psutil.Process().children())
    cpu, started = _waited_for_cpu(), time.monotonic()
    yield cost
    cost.wall = time.monotonic() - started
    while orphans := set(psutil.Process().children()) - servers:
        for orphan in orphans:
            orphan.wait(30)
    cost.cpu = _waited_for_cpu() - cpu


def run(*command, folder=REPO, env=None, statuses=(0,)):
    """To its end, free of the user's proxy and crawler settings. Returns its standard output."""
    command = list(map(str, command))
    done = subprocess.run(
        command,
        cwd=folder,
        env=Commands(folder).env | ENV | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode not in statuses:
        said = done.stderr.decode(errors="replace")[-3000:]
        failure = Crashed if done.returncode < 0 else SystemExit
        raise failure(f"{' '.join(command)[:300]} ended with status {done.returncode}:\n{said}")
    return done.stdout


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        yield Path(folder)


def disk_bytes(folder):
    """The size of the files under a folder, less a private Redis's."""
    files = (path for path in folder.rglob("*") if path.is_file() and STATE_DIR not in path.parts)
    return sum(path.stat().st_size for path in files)


def cpu_seconds(pid):
    """Of one running process, with its threads and the children that it has waited for."""
    return sum(psutil.Process(pid).cpu_times()[:4])
