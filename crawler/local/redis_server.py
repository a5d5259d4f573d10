"""A private redis-server that never outlives its parent."""

import asyncio
import contextlib
import logging
import os
import shutil
import signal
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
# A shell script that runs its arguments, beside a watchdog that reads a pipe from the parent. If the pipe
# closes without a line, the parent was killed. The watchdog then removes the scratch folder ($0) and kills
# the whole process group, because a child of the server that is rewriting its file holds the lock as well.
WATCHDOG = 'exec 3<&0; (read -r _ <&3 || { rm -rf "$0"; kill -s KILL -- -$$; }) & exec "$@" </dev/null 3<&-'
_REPAIR = Path(__file__).with_name("repair-redis")
log = logging.getLogger("crawler")


def redis_program() -> str:
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return program
    command = "brew install redis" if sys.platform == "darwin" else "sudo apt-get install redis-server"
    raise CrawlerError(f"redis-server is not on PATH: run `{command}`, or name a running one with `redis`")


def did_not_start(folder: Path) -> CrawlerError:
    """The error for a server that ran in `folder`, with the last line of its log."""
    why = "it left no log"
    with contextlib.suppress(OSError, IndexError):
        why = (folder / "redis.log").read_text(errors="replace").splitlines()[-1].partition(" # ")[2]
    return CrawlerError(f"redis-server did not start in {folder}: {why}")


def socket_url(socket: Path) -> str:
    return f"unix://{quote(str(socket))}"


async def is_listening(socket: Path) -> bool:
    try:
        _, writer = await asyncio.open_unix_connection(socket)
    except OSError:
        return False
    writer.close()
    return True


async def _wait_for_rewrite(server: RedisClient) -> None:
    while (await server.redis.info("persistence"))["aof_rewrite_in_progress"]:
        await asyncio.sleep(0.005)


async def running_redis(output_dir: Path) -> str | None:
    """The URL of the folder's private Redis, if a run has it up."""
    data = output_dir / STATE_DIR
    with contextlib.suppress(*OUTAGE):
        url = socket_url(Path((data / "socket").read_text()))
        async with contextlib.aclosing(RedisClient(url)) as server:
            if data.samefile(await _data_folder(server)):  # a copy of a folder names the original's socket
                return url
    return None


async def _data_folder(server: RedisClient) -> str:
    async with contextlib.aclosing(await server.channel()) as connection:
        _, folder = await connection.call("CONFIG", "GET", "dir")
    return os.fsdecode(folder)


class PrivateRedis:
    """A redis-server on a unix socket, restarted if it dies. With no folder it keeps nothing on disk."""

    def __init__(self, output_dir: Path | None) -> None:
        self._program = redis_program()
        self._output_dir = output_dir
        self._lock: int | None = None
        self._restarter: asyncio.Task[None] | None = None
        self._process: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        # A socket's path may be about 100 bytes long, so it cannot live under the output folder.
        short = len(tempfile.gettempdir()) < 60
        self._scratch = Path(tempfile.mkdtemp(prefix="tiptoe-", dir=None if short else "/tmp"))
        self._socket = self._scratch / "redis.sock"
        self._data = self._output_dir / STATE_DIR if self._output_dir else self._scratch
        self.url = socket_url(self._socket)
        try:
            # The repair needs the checker, which is the server under another name and may not be on PATH.
            (self._scratch / "redis-check-aof").symlink_to(Path(self._program).absolute())
            if self._output_dir:
                await self._take_folder(self._output_dir)
            await self._start()
        except BaseException:
            await self.__aexit__()
            raise
        self._restarter = asyncio.create_task(self._keep_running())
        return self

    async def _take_folder(self, output_dir: Path) -> None:
        """Lock the data. The server inherits the lock, so no second one can start while it lives."""
        give_up_at = time.monotonic() + _LOCK_SECONDS
        while self._lock is None:
            try:
                output_dir.mkdir(parents=True, exist_ok=True)
                self._data.mkdir(mode=0o700, exist_ok=True)
                self._lock = disk.lock(self._data / "lock")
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
            "aof-use-rdb-preamble": "no",  # an older Redis can replay commands, but not a newer snapshot
            "auto-aof-rewrite-min-size": "256mb",
            # A compact set or hash is searched from end to end, and each fractional score parsed on the way.
            "zset-max-listpack-entries": "0",
            "hash-max-listpack-entries": "64",
            "latency-tracking": "no",
            "loglevel": "warning",
            "logfile": "redis.log",
        }
        arguments = []
        for name, value in settings.items():
            arguments += [f"--{name}", value]
        (self._data / "redis.log").unlink(missing_ok=True)
        path = os.pathsep.join([*os.get_exec_path(), str(self._scratch)])
        watchdog_input, self._watchdog_pipe = os.pipe()
        locks = [] if self._lock is None else [os.dup(self._lock)]  # a forked child closes the original
        self._process = process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", WATCHDOG, str(self._scratch)),
            *("/bin/sh", str(_REPAIR), self._program, *arguments),
            env=os.environ
            | {"PATH": path, "LC_ALL": "C"},  # from 7.4 on, it refuses a locale that is missing
            cwd=self._data,
            stdin=watchdog_input,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
            pass_fds=locks,
            start_new_session=True,  # Ctrl+C is for the parent, which needs Redis while it drains
        )
        for descriptor in (watchdog_input, *locks):
            os.close(descriptor)
        while not await is_listening(self._socket):
            if process.returncode is not None:
                raise did_not_start(self._data)
            await asyncio.sleep(0.005)

    async def _reap(self) -> None:
        """Wait for the server to exit, and tell its watchdog to do the same."""
        if self._process:
            await self._process.wait()
            self._process = None
            with contextlib.suppress(OSError):
                os.write(self._watchdog_pipe, b"\n")
            os.close(self._watchdog_pipe)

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
            await _wait_for_rewrite(server)
            await server.redis.bgrewriteaof()
            await _wait_for_rewrite(server)

    async def __aexit__(self, *_: object) -> None:
        if self._restarter:
            self._restarter.cancel()
            await asyncio.gather(self._restarter, return_exceptions=True)
        if self._process:
            with contextlib.suppress(OSError, TimeoutError):
                async with asyncio.timeout(STOP_SECONDS):
                    reader, writer = await asyncio.open_unix_connection(self._socket)
                    with contextlib.closing(writer):
                        writer.write(b"SHUTDOWN NOW\r\n")  # a signal would wait for its next tick
                        await reader.read(1)
            send(self._process, signal.SIGKILL)
            await self._reap()
        if self._lock is not None:
            disk.unlock(self._lock)
        shutil.rmtree(self._scratch, ignore_errors=True)
