"""A cluster of real processes, with a Redis that can go back in time."""

import contextlib
import json
import shutil
import signal
import tempfile
from pathlib import Path

import hiredis
import psutil
import redis

from tests.support.processes import Commands, RedisServer, wait_until

COUNTERS = ("discovered", "queued", "in_flight", "pages", "discarded")
QUICK = ("--min-delay-seconds", 0, "--render", "http")


class FaultyRedis(RedisServer):
    """`lose_last_second` and `restore` are for while it is down."""

    def __init__(self):
        super().__init__("--aof-timestamp-enabled", "yes")
        self._log = self.folder / "appendonlydir"

    def settle(self):
        """Put everything so far out of reach of `lose_last_second`."""
        self.client.bgrewriteaof()
        self.wait_for_rewrite()

    def wait_for_rewrite(self):
        def rewritten():
            info = self.client.info("persistence")
            return info["aof_rewrites"] and not info["aof_rewrite_in_progress"]

        wait_until(rewritten, what="a rewrite of the append-only file")

    def lose_last_second(self, random):
        """Cut the append-only file at any byte of its last second but one, as a power cut could."""
        path = self._log / (self._log / "appendonly.aof.manifest").read_text().splitlines()[-1].split()[1]
        data = path.read_bytes()
        last = max(data.rfind(b"#TS:"), 0)
        path.write_bytes(data[: random.randint(max(data.rfind(b"#TS:", 0, last), 0), last)])

    def snapshot(self):
        self.client.save()
        return (self.folder / "dump.rdb").read_bytes()

    def restore(self, snapshot):
        self._log.rename(tempfile.mkdtemp(dir=self.folder))  # a dying rewrite may still be writing
        self._log.mkdir()
        (self._log / "appendonly.aof.1.base.rdb").write_bytes(snapshot)
        (self._log / "appendonly.aof.manifest").write_text("file appendonly.aof.1.base.rdb seq 1 type b\n")


def counters(client, name="default"):
    """A crawl's counters. Every look checks the accounting identity."""
    values = client.hmget(f"crawler:{name}:stats", COUNTERS)
    found = {field: int(value or 0) for field, value in zip(COUNTERS, values, strict=True)}
    assert found["discovered"] == sum(found[field] for field in COUNTERS[1:]), found
    assert min(found.values()) >= 0, found
    return found


def is_written(client):
    has_ended = client.hget("crawler:default:stats", "status") == b"completed"
    return has_ended and not client.exists("crawler:_undrained")


class Rig(Commands):
    """`Commands` with a Redis of their own. The sink writes the default crawl to `out`."""

    def __init__(self, folder, *, lease_seconds=None):
        super().__init__(folder)
        self.redis = FaultyRedis()
        self.client = self.redis.client
        self.out = self.folder / "out" / "default"
        self.env["CRAWLER_REDIS_URL"] = self.redis.url
        if lease_seconds:
            self.env["CRAWLER_LEASE_SECONDS"] = str(lease_seconds)

    def __enter__(self):
        self.redis.start()
        return self

    def __exit__(self, *_):
        super().__exit__()
        self.redis.kill()
        shutil.rmtree(self.redis.folder, ignore_errors=True)

    def sink(self, *flags, **settings):
        return self.start("sink", "-o", "out", *flags, **settings)

    def counters(self, name="default"):
        return counters(self.client, name)

    def heard_from(self):
        """The ids of the processes that have sent a heartbeat."""
        return {json.loads(row.partition(b" ")[2])["pid"] for row in self.client.hvals("crawler:_processes")}

    def wait_for(self, *processes):
        """Until each has reached Redis."""

        def all_there():
            assert_running(*processes)
            return {process.pid for process in processes} <= self.heard_from()

        wait_until(all_there, what="processes to start")

    def is_written(self):
        return is_written(self.client)


def tear_a_transaction(redis_folder):
    """End the append-only file in the middle of a commit, which would show in the status as skipped."""
    path = max((redis_folder / "appendonlydir").glob("*.incr.aof"))
    commands = [("MULTI",), ("HSET", "crawler:default:stats", "skipped:torn", 1), ("EXEC",)]
    with path.open("ab") as file:
        file.write(b"".join(map(hiredis.pack_command, commands))[:-3])


def private_redis(output_dir):
    """A client for the Redis of the `crawler crawl` that is running in a folder."""
    return redis.Redis(unix_socket_path=(Path(output_dir) / ".crawler" / "socket").read_text())


def assert_running(*processes):
    for process in processes:
        assert process.poll() is None, f"{process.args[2:]} exited: {process.log.read_text()}"


def assert_exits(process, status=0, seconds=60):
    """Returns what it printed."""
    ended = process.wait(seconds)
    said = process.log.read_text()
    assert ended == status, f"exit status {ended}: {said}"
    assert "Traceback" not in said, said
    return said


def stop(*processes):
    for process in processes:
        process.send_signal(signal.SIGTERM)
    for process in processes:
        assert_exits(process)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def descendants(process, word=""):
    """The live processes under `process` whose command has this word at its start or end."""
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess, IndexError):
            command = child.cmdline()
            if word in command[0] or word == command[-1]:
                found.append(child)
    return found
