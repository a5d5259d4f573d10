"""A process that reads documents for a worker, one at a time, until its input ends.

crawler/worker/converters.py starts it, and describes what the two say to each other.
"""

import contextlib
import ctypes
import gc
import os
import resource
import signal
import sys
from typing import Any

import msgpack

from crawler.content.readers import Reader, Unreadable
from crawler.memory import tune_for_pages

_PR_SET_PDEATHSIG = 1


def main() -> None:
    seconds, memory_bytes = int(sys.argv[1]), int(sys.argv[2])
    _confine(memory_bytes)
    tune_for_pages()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get into a reply
    while length := sys.stdin.buffer.read(8):
        signal.alarm(2 * seconds)  # ends this process even in a library's loop, should the worker be gone
        reply = msgpack.packb(_convert(**msgpack.unpackb(sys.stdin.buffer.read(int.from_bytes(length)))))
        signal.alarm(0)
        replies.write(len(reply).to_bytes(8) + reply)
        replies.flush()
        gc.collect()  # so that the next file has all the memory
        gc.freeze()  # what is left, such as modules, lasts


def _confine(memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # there is a lower limit already, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _convert(function: str, body: bytes, content_type: str, url: str, max_bytes: int) -> dict[str, Any]:
    try:
        document = Reader(function, ()).read(body, content_type, url)
    except Unreadable as error:
        return {"unreadable": ascii(str(error))[1:-1][:300]}
    except MemoryError:
        return {"out_of_memory": True}
    except ImportError as error:
        return {"error": f"a library is missing, so install Tiptoe again: {error}"}
    except Exception as error:
        return {"unreadable": f"it is damaged: {error!a:.300}"}
    if len(document.html) > max_bytes:
        return {"too_large": True}
    return {"html": document.html, "media_type": document.converted_from, "verbatim": dict(document.verbatim)}


if __name__ == "__main__":
    main()
