"""The user's Redis: one small server for all the calls that have no folder, so that they keep one pace.

The first caller starts it, under keeper.py, which ends it when it has been idle. It keeps nothing on disk.
Locks say who is alive, because the kernel lets go of a killed process's locks.
"""

import asyncio
import contextlib
import fcntl
import os
import secrets
import stat
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Self

import xxhash

from crawler.errors import CrawlerError
from crawler.frontier.scripts import generated, headers
from crawler.local import keeper
from crawler.local.redis_server import WATCHDOG, did_not_start, is_listening, redis_program, socket_url
from crawler.output import disk
from crawler.version import __version__

IDLE_SECONDS = 300
"""How long the server outlives its last caller. That is longer than a site's delay."""
SERVER_LOCK = "server.lock"
_START_SECONDS = 30
_MOST_STARTS = 3
_LONGEST_SOCKET_PATH = 100
_KEPT_VARIABLES = ("PATH", "HOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_SETTINGS = {
    "port": "0",
    "unixsocket": keeper.SOCKET,
    "unixsocketperm": "600",
    "save": "",
    "appendonly": "no",
    "loglevel": "warning",
    "logfile": "redis.log",
}


class UnusableFolder(CrawlerError):
    """There is no safe place for the socket of the user's Redis."""


@cache
def _release() -> str:
    """Differs between releases, and between any two checkouts whose scripts or keys differ."""
    scripts = sorted((headers.sources() | generated.modules()).items())
    return xxhash.xxh3_64_hexdigest(repr((__version__, scripts)).encode())[:10]


def _server_folder() -> Path:
    """The default does not follow TMPDIR, which may differ between a user's shell and their cron job."""
    parent = Path(os.environ.get("CRAWLER_RUNTIME_DIR") or "/tmp").absolute()
    return parent / f"tiptoe-{os.geteuid()}-{_release()}"


def _make_private(folder: Path) -> None:
    """Create the folder. If it is there already, it must be this user's alone."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            folder.mkdir(mode=0o700)
        found = folder.lstat()
    except OSError as error:
        raise UnusableFolder(f"cannot create {folder}: {error.strerror}") from None
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise UnusableFolder(f"{folder} is not a folder that only you can use")
    if len(os.fsencode(folder / keeper.SOCKET)) > _LONGEST_SOCKET_PATH:
        raise UnusableFolder(f"the path {folder} is too long for a socket")


class UserRedis:
    """One caller's use of the server. `caller_id` tells its crawls from those of other callers."""

    def __init__(self) -> None:
        self._folder = _server_folder()
        self.url = socket_url(self._folder / keeper.SOCKET)
        self.caller_id = secrets.token_hex(6)
        self._locks: list[int] = []

    async def __aenter__(self) -> Self:
        _make_private(self._folder)
        try:
            await self._register()
            await self.ensure_running()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._locks:
            disk.unlock(self._locks.pop())

    async def _register(self) -> None:
        users = self._folder / keeper.USERS_LOCK
        while not self._locks:
            try:
                self._locks.append(disk.lock(users, shared=True))
            except BlockingIOError:  # the keeper is looking, or is ending the server
                await asyncio.sleep(0.005)
        users.touch()
        draft = self._folder / f"{self.caller_id}.new"  # renamed once locked, so that it never looks dead
        self._locks.append(disk.lock(draft))
        draft.rename(draft.with_suffix(".caller"))

    async def ensure_running(self) -> None:
        """Start the server unless it is up. Of several callers that try at once, one does."""
        starts, give_up_at = 0, time.monotonic() + _START_SECONDS
        _make_private(self._folder)
        while not await is_listening(self._folder / keeper.SOCKET):
            if time.monotonic() > give_up_at:
                raise did_not_start(self._folder)
            with (self._folder / SERVER_LOCK).open("ab") as lock, contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if starts == _MOST_STARTS:
                    raise did_not_start(self._folder)
                starts += 1
                self._start_keeper(lock.fileno())
            await asyncio.sleep(0.005)

    def _start_keeper(self, lock: int) -> None:
        """It gets the lock and nothing else of this process's: no pipe, terminal or secret variable."""
        server = ["/bin/sh", "-c", WATCHDOG, keeper.SOCKET, str(Path(redis_program()).absolute())]
        for name, value in _SETTINGS.items():
            server += [f"--{name}", value]
        (self._folder / "redis.log").unlink(missing_ok=True)
        (self._folder / keeper.USERS_LOCK).touch()
        in_background = ["/bin/sh", "-c", '"$@" &', "sh"]
        subprocess.run(
            [*in_background, sys.executable, "-I", "-S", keeper.__file__, str(IDLE_SECONDS), *server],
            env={name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ},
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
        )

    def callers_gone(self) -> Iterator[str]:
        """The id of each caller that has left or was killed. It is forgotten when the next is asked for."""
        for path in self._folder.glob("*.caller"):
            try:
                disk.unlock(disk.lock(path, shared=True))
            except BlockingIOError:
                continue
            yield path.stem
            path.unlink(missing_ok=True)
