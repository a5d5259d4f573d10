"""A Redis, a sink and workers as separate processes, so that each can be measured alone."""

import contextlib
import sys
import time

from tests.benchmarks.measure import ENV, cpu_seconds, scratch
from tests.support.processes import Commands, RedisServer, wait_until


class Cluster:
    def __init__(self, server, commands):
        self.server, self.redis, self.commands = server, server.client, commands
        self.output = commands.folder / "out/default"
        self.processes = {"Redis": server.process}

    def start(self, name, *arguments):
        """Returns once the process has announced itself, so that its start-up is behind it."""
        process = self.processes[name] = self.commands.start(*arguments)

        def announced():
            self._check()
            status = self.commands.status()
            return any(each["pid"] == process.pid for each in (*status["workers"], *status["sinks"]))

        wait_until(announced, what=name)

    def _check(self):
        for name, process in self.processes.items():
            if process.poll() is not None:
                said = process.log.read_text() if name != "Redis" else ""
                sys.exit(f"{name} ended with status {process.returncode}\n{said}")

    def enqueue(self, seeds, *options):
        (self.commands.folder / "seeds.txt").write_text("\n".join(seeds))
        self.commands.run("enqueue", "--seeds-file", "seeds.txt", *options)

    def pages(self):
        self._check()
        return int(self.redis.hget("crawler:default:stats", "pages") or 0)

    def backlog(self):
        """The records that the sink has yet to write."""
        self._check()
        return self.redis.xlen("crawler:default:results")

    def is_done(self):
        self._check()
        status = self.redis.hget("crawler:default:stats", "status")
        return status not in (b"pending", b"running") and not self.backlog()

    def cpu(self):
        return {name: cpu_seconds(process.pid) for name, process in self.processes.items()}

    def cpu_since(self, before):
        return {name: seconds - before[name] for name, seconds in self.cpu().items()}

    def watch(self, seconds):
        """The pages a second over this long, and each process's share of one core."""
        pages, cpu, started = self.pages(), self.cpu(), time.monotonic()
        time.sleep(seconds)
        passed = time.monotonic() - started
        shares = {name: used / passed for name, used in self.cpu_since(cpu).items()}
        return (self.pages() - pages) / passed, shares


@contextlib.contextmanager
def cluster(*sink_options, has_sink=True):
    """With no worker yet."""
    with scratch() as folder, RedisServer() as server, Commands(folder) as commands:
        commands.env |= ENV | {"CRAWLER_REDIS_URL": server.url}
        running = Cluster(server, commands)
        if has_sink:
            running.start("sink", "sink", "-o", "out", *sink_options)
        yield running
