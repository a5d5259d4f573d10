"""The container of .doc, .ppt and .xls files, which holds named streams."""

import io

import olefile


def stream_of(body: bytes, name: str) -> bytes:
    """Empty if the file has no such stream."""
    with olefile.OleFileIO(io.BytesIO(body)) as storage:
        return bytes(storage.openstream(name).read()) if storage.exists(name) else b""


def with_stream(body: bytes, name: str, stream: bytes) -> bytes:
    """A copy of the file in which a stream is replaced by one of the same size."""
    file = io.BytesIO(body)
    with olefile.OleFileIO(file, write_mode=True) as storage:
        storage.write_stream(name, stream)
        return file.getvalue()
