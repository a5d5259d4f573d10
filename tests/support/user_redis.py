"""A place for the user's Redis that no other test, and no developer, shares."""

import contextlib
import fcntl
import shutil
import tempfile
from pathlib import Path

import redis

from tests.support.processes import wait_until


def _is_free(lock):
    with lock.open("ab") as file, contextlib.suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


class OwnUserRedis:
    """`parent` is for CRAWLER_RUNTIME_DIR. At exit, any server that was started there is ended."""

    def __enter__(self):
        self.parent = Path(tempfile.mkdtemp(prefix="run-", dir="/tmp"))  # a socket's path must be short
        return self

    def __exit__(self, *_):
        wait_until(lambda: self.shut_down() or self.has_ended(), what="the user's Redis to end")
        shutil.rmtree(self.parent)

    def client(self):
        (socket,) = self.parent.glob("*/redis.sock")
        return redis.Redis.from_url(f"unix://{socket}")

    def shut_down(self):
        for socket in self.parent.glob("*/redis.sock"):
            with contextlib.suppress(redis.RedisError), redis.Redis.from_url(f"unix://{socket}") as client:
                client.shutdown(now=True)

    def has_ended(self):
        return all(map(_is_free, self.parent.glob("*/server.lock")))
