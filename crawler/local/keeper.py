"""Runs the user's Redis, and ends it once it has been idle: keeper.py IDLE_SECONDS COMMAND...

This is a program, started in the server's folder with the server's lock held (see user_redis.py). It imports
nothing of the crawler's, so that it starts at once and stays small.
"""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SOCKET = "redis.sock"
USERS_LOCK = "users.lock"
"""Each caller holds it shared, and touches it when it comes."""


def _has_users(users: int) -> bool:
    """If there are none, this keeps new ones waiting until the lock is let go."""
    try:
        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def _wait_until_unwanted(server: subprocess.Popen[bytes], idle_seconds: float) -> None:
    """Return when the server has died, has lost its folder, or has had no users for that long."""
    users = os.open(USERS_LOCK, os.O_RDONLY)
    used_at, last_touch = time.monotonic(), 0
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(timeout=1)
        if server.returncode is not None or not Path(USERS_LOCK).exists():
            return
        if _has_users(users) or os.fstat(users).st_mtime_ns != last_touch:
            used_at, last_touch = time.monotonic(), os.fstat(users).st_mtime_ns
        elif time.monotonic() - used_at >= idle_seconds or not Path(SOCKET).exists():
            return
        fcntl.flock(users, fcntl.LOCK_UN)


def main(idle_seconds: str, *command: str) -> None:
    server = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        _wait_until_unwanted(server, float(idle_seconds))
    finally:
        with contextlib.suppress(OSError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
        Path(SOCKET).unlink(missing_ok=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
