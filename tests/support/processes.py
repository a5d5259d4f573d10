"""Real processes for tests: redis-server, and the `crawler` command."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import redis

REPO = Path(__file__).parent.parent.parent
SUITES = REPO.parent / "shared" / "suites"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, what="the condition"):
    """Returns the condition's first true value."""
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up_at, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def lines(path):
    """The records of a JSONL file."""
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


class RedisServer:
    """A redis-server on a unix socket, with its append-only file on. `start` again after `kill`."""

    def __init__(self, *settings):
        self.folder = Path(tempfile.mkdtemp(prefix="redis-"))
        self._settings = settings
        self.url = f"unix://{self.folder}/socket"
        self.client = redis.Redis.from_url(self.url)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        program = shutil.which("redis-server") or "valkey-server"
        own = ["--port", "0", "--unixsocket", f"{self.folder}/socket", "--save", "", "--appendonly", "yes"]
        self.process = subprocess.Popen(
            [program, *own, *self._settings], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        wait_until(self._answers, what="redis-server")

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()


class Commands:
    """Runs `crawler` in `folder`, and kills at exit whatever it started."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("CRAWLER_", "OTEL_", "OPENAI_")) and not name.lower().endswith("_proxy")
        } | {"PYTHONPATH": str(REPO), "CRAWLER_RUNTIME_DIR": os.environ.get("CRAWLER_RUNTIME_DIR", "")}
        self.env["CRAWLER_EMBED"] = "none"
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()

    def run(self, *arguments, status=0, env=None, **settings):
        """To its end. Checks the exit status, unless that is None, and that there was no traceback."""
        command = [sys.executable, "-m", "crawler", *map(str, arguments)]
        settings = {"capture_output": True, "text": True, "timeout": 200} | settings
        done = subprocess.run(command, cwd=self.folder, env=self.env | (env or {}), **settings)
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"exit status {done.returncode}: {done.stderr}"
        return done

    def start(self, *arguments, module="crawler", env=None):
        """In the background. Its output goes to the file `process.log`."""
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("wb") as file:
            process = subprocess.Popen(
                [sys.executable, "-m", module, *map(str, arguments)],
                cwd=self.folder,
                env=self.env | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        process.log = log
        self._started.append(process)
        return process

    def status(self, *arguments):
        return json.loads(self.run("status", *arguments, "--json").stdout)
