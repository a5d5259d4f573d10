"""The container of .doc, .ppt and .xls files, which holds named streams."""

import io

import olefile

from crawler.content.readers import NEEDS_PASSWORD, Unreadable

_DEFAULT_PASSWORD = "VelvetSweatshop"
"""Excel uses it for a workbook that is protected only against changes, and never asks for it."""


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
