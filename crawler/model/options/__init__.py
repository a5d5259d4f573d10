"""The options of a crawl: one model for flags, config files, the API and Python.

Each group of options has a file, and whole.py joins them. tags.py says what an option can declare.
"""

from crawler.model.options.scope import QueryMode, Scope
from crawler.model.options.tags import SECRET
from crawler.model.options.whole import Options, tagged

__all__ = ["SECRET", "Options", "QueryMode", "Scope", "tagged"]
