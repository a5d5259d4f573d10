"""The processes of a one-machine run: a private Redis, and workers. None outlives its parent."""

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
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import orjson

from crawler.errors import CrawlerError, Refusal
from crawler.frontier.client import process_id
from crawler.frontier.server import OUTAGE, Server
from crawler.output import disk

STATE_DIR = ".crawler"
_LOCK_SECONDS = 3  # for the server of a killed run to go
_STOP_SECONDS = 8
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
    """Left to itself, the server would keep half of it (see `Server.hello`). It is also its own checker."""
    logs = sorted(data.glob("appendonlydir/*.incr.aof"), key=lambda path: int(path.name.split(".")[-3]))
    if logs and logs[-1].stat().st_size:
        command = ["redis-check-aof", "--fix", logs[-1].name]
        subprocess.run(command, executable=program, cwd=logs[-1].parent, input=b"y\n", capture_output=True)


def _busy(output_dir: Path) -> Refusal:
    return Refusal(f"another crawl is running in {output_dir}: stop it, or use another folder")


@contextlib.contextmanager
def holding(output_dir: Path) -> Iterator[None]:
    """Keep other runs out of a folder, so that one which is refused has changed nothing in Redis."""
    try:
        output_dir.mkdir(parents=True, exist_ok=True)
        lock = disk.lock(output_dir)
    except BlockingIOError:
        raise _busy(output_dir) from None
    except OSError as error:
        raise disk_error(output_dir, error) from None
    try:
        yield
    finally:
        disk.unlock(lock)


def _signal(process: asyncio.subprocess.Process, number: int) -> None:
    """The process's own `kill` may reap it behind asyncio's back, which then logs a warning."""
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, number)


def _url(socket: Path) -> str:
    return f"unix://{quote(str(socket))}"


async def _answers(socket: Path) -> bool:
    try:
        _, writer = await asyncio.open_unix_connection(socket)
    except OSError:
        return False
    writer.close()
    return True


async def _rewritten(server: Server) -> None:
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
                    raise _busy(output_dir) from None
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

    async def compact(self, server: Server) -> None:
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
                async with asyncio.timeout(_STOP_SECONDS):
                    reader, writer = await asyncio.open_unix_connection(self._socket)
                    with contextlib.closing(writer):
                        writer.write(b"SHUTDOWN NOW\r\n")  # a signal would wait for its next tick
                        await reader.read(1)
            _signal(self._process, signal.SIGKILL)
            await self._reap()
        for lock in self._lock:
            disk.unlock(lock)
        shutil.rmtree(self._scratch, ignore_errors=True)


def disk_error(folder: Path, error: OSError) -> CrawlerError:
    why = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror or error
    return CrawlerError(
        f"cannot write to {folder}: {why}; mend that and run again, or choose another with -o"
    )


class WorkerProcesses:
    """Worker processes, each replaced if it dies.

    They start on entry, so that they import while the caller gets ready, and wait for `run`.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._children: list[asyncio.subprocess.Process] = []

    async def __aenter__(self) -> Self:
        self._children = [await self._spawn() for _ in range(self._count)]
        return self

    async def __aexit__(self, *_: object) -> None:
        for child in self._children:
            _signal(child, signal.SIGKILL)
            await child.wait()

    @staticmethod
    async def _spawn() -> asyncio.subprocess.Process:
        paths = filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parent.parent)))
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "workers.child"),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            stdin=asyncio.subprocess.PIPE,
            stdout=sys.__stderr__,  # standard output is for data
            start_new_session=True,
        )

    async def run(
        self, settings: dict[str, Any], stop: asyncio.Event, on_crash: Callable[[str], Awaitable[None]]
    ) -> None:
        """Until `stop`, and then until the workers have drained. Settings go by pipe: they hold secrets."""
        tasks = [asyncio.create_task(self._keep(place, settings, on_crash)) for place in range(self._count)]
        tasks.append(asyncio.create_task(_until(stop)))
        try:
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        for child in self._children:
            _signal(child, signal.SIGTERM)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(child.wait() for child in self._children)), _STOP_SECONDS)

    async def _keep(
        self, place: int, settings: dict[str, Any], on_crash: Callable[[str], Awaitable[None]]
    ) -> None:
        while True:
            child, worker_id = self._children[place], process_id()
            assert child.stdin
            child.stdin.write(orjson.dumps(settings | {"worker_id": worker_id}) + b"\n")
            if (status := await child.wait()) == os.EX_CONFIG:
                raise CrawlerError("a worker cannot start, for the reason above")
            log.warning("worker %d ended with status %d: starting another", child.pid, status)
            with contextlib.suppress(*OUTAGE):  # its leases will lapse by themselves
                await on_crash(worker_id)
            await asyncio.sleep(0.1)
            self._children[place] = await self._spawn()


async def _until(event: asyncio.Event) -> None:
    await event.wait()
