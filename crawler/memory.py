"""Settings of the garbage collector and the allocator, for a process that is ours alone."""

import contextlib
import gc
from collections.abc import Iterator

from crawler.limits import MIB


@contextlib.contextmanager
def lasting_objects() -> Iterator[None]:
    """Spare the collector all that exists by the end of the block, such as modules, which last."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def tune_for_pages() -> None:
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """glibc would hand each large page's buffers back to the kernel, and fault them in again for the next."""
    import ctypes

    trim_threshold, mmap_threshold = -1, -3  # malloc.h
    with contextlib.suppress(AttributeError):  # not glibc
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 48 * MIB)
        mallopt(mmap_threshold, 8 * MIB)
