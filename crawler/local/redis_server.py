"""A private redis-server that never outlives its parent."""

import asyncio
import contextlib
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self
from urllib.parse import quote

from crawler.errors import CrawlerError
from crawler.frontier.connection import OUTAGE, RedisClient
from crawler.local.folder import STATE_DIR, busy, disk_error
from crawler.local.signals import STOP_SECONDS, send
from crawler.output import disk

_LOCK_SECONDS = 3  # for the server of a killed run to go
# Standard input is a pipe from the parent. If it closes without a last word, the parent was killed,
# and the server's own process group goes too: a child that is rewriting its file holds the lock as well.
_WATCHED = 'exec 3<&0; (read -r _ <&3 || { rm -rf "$0"; kill -s KILL -- -$$; }) & exec "$@" </dev/null 3<&-'
log = logging.getLogger("crawler")


def _redis_program() -> str:
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return program
    command = "brew install redis" if sys.platform == "darwin" else "sudo apt-get install redis-server"
    raise CrawlerError(f"redis-server is not on PATH: run `{command}`, or name a running one with --redis")


def _cut_torn_transaction(program: str, data: Path) -> None:
    """Left to itself, the server would keep half of it (see `RedisClient.hello`)."""
    logs = sorted(data.glob("appendonlydir/*.incr.aof"), key=lambda path: int(path.name.split(".")[-3]))
    if logs and logs[-1].stat().st_size:
        command = ["redis-check-aof", "--fix", logs[-1].name]
        subprocess.run(command, executable=program, cwd=logs[-1].parent, input=b"y\n", capture_output=True)


def _url(socket: Path) -> str:
    return f"unix://{quote(str(socket))}"


async def _answers(socket: Path) -> bool:
    try:
        _, writer = await asyncio.open_unix_connection(socket)
    except OSError:
        return False
    writer.close()
    return True


async def _rewritten(server: RedisClient) -> None:
    while (await server.redis.info("persistence"))["aof_rewrite_in_progress"]:
        await asyncio.sleep(0.005)


async def running_redis(output_dir: Path) -> str | None:
    """The URL of the folder's private Redis, if a run has it up."""
    with contextlib.suppress(FileNotFoundError):
        socket = Path((output_dir / STATE_DIR / "socket").read_text())
        return _url(socket) if await _answers(socket) else None
    return None


class PrivateRedis:
    """A redis-server on a unix socket, restarted if it dies. With no folder it keeps nothing on disk."""

    def __init__(self, output_dir: Path | None) -> None:
        self._program = _redis_program()
        self._output_dir = output_dir
        self._lock: list[int] = []
        self._keeping: asyncio.Task[None] | None = None
        self._process: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        # A socket's path may be about 100 bytes long, so it cannot live under the output folder.
        short = len(tempfile.gettempdir()) < 60
        self._scratch = Path(tempfile.mkdtemp(prefix="tiptoe-", dir=None if short else "/tmp"))
        self._socket = self._scratch / "redis.sock"
        self._data = self._output_dir / STATE_DIR if self._output_dir else self._scratch
        self.url = _url(self._socket)
        try:
            if self._output_dir:
                await self._take_folder(self._output_dir)
            await self._start()
        except BaseException:
            await self.__aexit__()
            raise
        self._keeping = asyncio.create_task(self._keep_running())
        return self

    async def _take_folder(self, output_dir: Path) -> None:
        """The server inherits the lock, so no second one can start on the same data while it lives."""
        give_up_at = time.monotonic() + _LOCK_SECONDS
        while not self._lock:
            try:
                output_dir.mkdir(parents=True, exist_ok=True)
                self._data.mkdir(mode=0o700, exist_ok=True)
                self._lock.append(disk.lock(self._data / "lock"))
                (self._data / "socket").write_text(str(self._socket))
            except BlockingIOError:
                if time.monotonic() > give_up_at:
                    raise busy(output_dir) from None
                await asyncio.sleep(0.02)
            except OSError as error:
                raise disk_error(output_dir, error) from None

    async def _start(self) -> None:
        settings = {
            "port": "0",
            "unixsocket": str(self._socket),
            "unixsocketperm": "600",
            "save": "",
            "appendonly": "yes" if self._output_dir else "no",
            "auto-aof-rewrite-min-size": "256mb",
            "loglevel": "warning",
            "logfile": "redis.log",
        }
        arguments = [part for name, value in settings.items() for part in (f"--{name}", value)]
        (self._data / "redis.log").unlink(missing_ok=True)
        await asyncio.to_thread(_cut_torn_transaction, self._program, self._data)
        watched, self._lifeline = os.pipe()
        locks = list(map(os.dup, self._lock))  # a forked child closes the originals
        self._process = process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _WATCHED, str(self._scratch), self._program, *arguments),
            cwd=self._data,
            stdin=watched,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
            pass_fds=locks,
            start_new_session=True,  # Ctrl+C is for the parent, which needs Redis while it drains
        )
        for descriptor in (watched, *locks):
            os.close(descriptor)
        while not await _answers(self._socket):
            if process.returncode is not None:
                raise CrawlerError(f"redis-server did not start in {self._data}: {self._last_words()}")
            await asyncio.sleep(0.005)

    def _last_words(self) -> str:
        with contextlib.suppress(OSError, IndexError):
            return (self._data / "redis.log").read_text(errors="replace").splitlines()[-1].partition(" # ")[2]
        return "it left no log"

    async def _reap(self) -> None:
        if self._process:
            await self._process.wait()
            self._process = None
            with contextlib.suppress(OSError):
                os.write(self._lifeline, b"\n")
            os.close(self._lifeline)

    async def _keep_running(self) -> None:
        while True:
            await self._reap()
            log.warning("the private Redis stopped: starting it again")
            try:
                await self._start()
            except (CrawlerError, OSError) as error:
                log.warning("%s", error)
                await asyncio.sleep(2)

    async def compact(self, server: RedisClient) -> None:
        """Rewrite the append-only file, which has a copy of every record that passed through."""
        with contextlib.suppress(*OUTAGE):
            await server.redis.config_set("hz", 500)  # it notices the end of a rewrite only this often
            await _rewritten(server)
            await server.redis.bgrewriteaof()
            await _rewritten(server)

    async def __aexit__(self, *_: object) -> None:
        if self._keeping:
            self._keeping.cancel()
            await asyncio.gather(self._keeping, return_exceptions=True)
        if self._process:
            with contextlib.suppress(OSError, TimeoutError):
                async with asyncio.timeout(STOP_SECONDS):
                    reader, writer = await asyncio.open_unix_connection(self._socket)
                    with contextlib.closing(writer):
                        writer.write(b"SHUTDOWN NOW\r\n")  # a signal would wait for its next tick
                        await reader.read(1)
            send(self._process, signal.SIGKILL)
            await self._reap()
        for lock in self._lock:
            disk.unlock(lock)
        shutil.rmtree(self._scratch, ignore_errors=True)
