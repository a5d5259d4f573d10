"""A reader that misbehaves as a library might. The body says how."""

import ctypes
import os
import re
from pathlib import Path

from crawler.content.document import Document


def read(body, content_type, url):
    action, _, path = body.decode().partition(" ")
    if path:
        Path(path).write_text(str(os.getpid()))
    if action == "loop":
        re.match("(a+)+b", "a" * 100)  # in C, where no Python code gets a turn
    elif action == "crash":
        ctypes.string_at(0)
    elif action == "swell":
        bytearray(4 << 30)
    elif action == "raise":
        raise IndexError("off the \x1b end")
    print("noise", flush=True)
    return Document.converted(f"<title>{os.getpid()}</title><p>{url}", url, content_type)
