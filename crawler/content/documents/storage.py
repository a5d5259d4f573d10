"""The container of .doc, .ppt and .xls files, which holds named streams."""

import contextlib
import io
from datetime import datetime

import olefile

from crawler.content.readers import NEEDS_PASSWORD, Unreadable

_DEFAULT_PASSWORD = "VelvetSweatshop"
"""Excel uses it for a workbook that is protected only against changes, and never asks for it."""
_PROPERTIES = {2: "title", 3: "description", 4: "author", 5: "keywords", 12: "created", 13: "modified"}
"""By their numbers in the stream SummaryInformation [MS-OLEPS]. Number 1 is the code page of the texts."""
_FIRST_YEAR = 1980
"""A time that was never set is in 1601."""


def properties_of(body: bytes) -> dict[str, str]:
    """As many as can be read. A fault in them is no reason to lose the text."""
    properties = {}
    with contextlib.suppress(Exception), olefile.OleFileIO(io.BytesIO(body)) as storage:
        stated = storage.getproperties("\x05SummaryInformation", convert_time=True, no_conversion=[10])
        for number, name in _PROPERTIES.items():
            value = stated.get(number)
            if isinstance(value, datetime) and value.year >= _FIRST_YEAR:
                properties[name] = value.isoformat(timespec="seconds") + "Z"
            elif isinstance(value, bytes):
                code_page = stated[1] % 0x10000
                properties[name] = value.decode("mac_roman" if code_page == 10000 else f"cp{code_page}")
    return properties


def stream_of(body: bytes, name: str) -> bytes:
    """Empty if the file has no such stream."""
    with olefile.OleFileIO(io.BytesIO(body)) as storage:
        return bytes(storage.openstream(name).read()) if storage.exists(name) else b""


def unlocked(body: bytes) -> bytes:
    """An encrypted file as it would be unencrypted, if it needs no password."""
    import msoffcrypto

    decrypted = io.BytesIO()
    try:
        file = msoffcrypto.OfficeFile(io.BytesIO(body))
        file.load_key(password=_DEFAULT_PASSWORD)
        file.decrypt(decrypted)
    except Exception:  # a wrong password gives errors of many kinds
        raise Unreadable(NEEDS_PASSWORD) from None
    return decrypted.getvalue()


def with_stream(body: bytes, name: str, stream: bytes) -> bytes:
    """A copy of the file in which a stream is replaced by one of the same size."""
    file = io.BytesIO(body)
    with olefile.OleFileIO(file, write_mode=True) as storage:
        storage.write_stream(name, stream)
        return file.getvalue()
