"""Process entry points. `arq workers.WorkerSettings` starts the same worker as `crawler worker`."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name != "WorkerSettings":
        raise AttributeError(f"module 'workers' has no attribute {name!r}")
    from workers.settings import WorkerSettings

    return WorkerSettings
