"""The thread in which one crawl's Store runs."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from crawler.errors import CrawlerError, printable
from crawler.model.records import CrawlIdentity, Record
from crawler.plugins.protocols import Store

T = TypeVar("T")


class WriteFailed(CrawlerError):
    """Records could not be written. They are still in Redis, so another attempt may succeed."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}; nothing is lost, and the crawl can go on once that is mended")


def describe_error(error: BaseException) -> str:
    """An unexpected error as one line."""
    return printable(f"{type(error).__name__}: {error}")


class StoreThread:
    """Calls a Store from a thread of its own, so that a slow one holds up no other crawl.

    A CrawlerError, such as a refusal, comes through as it is. Any other error becomes WriteFailed.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, "crawler-store")

    async def open(self, crawl: CrawlIdentity, checkpoint: bytes | None) -> bytes:
        return self._checked(await self.call(lambda: self._store.open(crawl, checkpoint)))

    async def write(self, records: Sequence[Record]) -> bytes:
        return self._checked(await self.call(lambda: self._store.write(records)))

    async def acknowledge(self) -> None:
        await self.call(self._store.acknowledge)

    async def close(self, *, ended: bool) -> None:
        await self.call(lambda: self._store.close(ended=ended))

    async def call(self, action: Callable[[], T]) -> T:
        """Run `action` in the store's thread, after any call that is still under way."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._translating, action)

    def shutdown(self) -> None:
        self._thread.shutdown(wait=False)

    def _translating(self, action: Callable[[], T]) -> T:
        """This runs in the thread, because SystemExit or StopIteration would break the event loop."""
        try:
            return action()
        except CrawlerError:
            raise
        except OSError as error:
            where = error.filename or getattr(self._store, "directory", "the store")
            raise WriteFailed(f"cannot write to {where}: {error.strerror or error}") from error
        except BaseException as error:
            raise WriteFailed(f"{type(self._store).__name__} raised {describe_error(error)}") from error

    def _checked(self, checkpoint: bytes | None) -> bytes:
        if checkpoint is None:
            raise CrawlerError(f"{type(self._store).__name__} must return a checkpoint from open and write")
        return checkpoint
