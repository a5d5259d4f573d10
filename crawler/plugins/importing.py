"""Finding a plug-in by its name."""

import importlib
import sys
from pathlib import Path
from typing import Any

from crawler.errors import UsageError
from crawler.plugins.protocols import Frontier


def import_plugin(name: str) -> Any:
    """The object that `module:name` names, or an instance if it is a class. A Frontier stays a class.

    The module may also be in the current folder.
    """
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise UsageError(f"write the plug-in {name} as module:name")
    current_folder = str(Path.cwd())
    if current_folder not in sys.path:
        sys.path.append(current_folder)
    try:
        found = getattr(importlib.import_module(module), attribute)
        if isinstance(found, type) and not issubclass(found, Frontier):
            return found()
    except (Exception, SystemExit) as error:  # a module may exit as it is imported
        raise UsageError(f"the plug-in {name} cannot be loaded: {type(error).__name__}: {error}") from None
    return found
