"""Undoing Content-Encoding in bounded memory, without taking a cut stream for a whole one."""

from collections.abc import Callable, Iterable, Iterator

from isal import isal_zlib

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
GZIP_MAGIC = b"\x1f\x8b"

_MAX_LAYERS = 5
_INPUT_STEP = 16 * 1024
_OUTPUT_STEP = 256 * 1024
# zstandard cannot cap its output, so its input is rationed: four bytes can stand for 128 KiB.
_ZSTD_STEP = 128


class BadCoding(Exception):
    """The stream is cut short or corrupt."""


class TooLarge(Exception):
    """The body unpacks to more than the limit. `head` is what came before the limit."""

    def __init__(self, head: bytes) -> None:
        super().__init__("the body unpacks to more than the limit")
        self.head = head


def _pieces(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    """The same bytes in pieces of `size`. Only the last may be shorter."""
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        whole = len(data) - len(data) % size
        for start in range(0, whole, size):
            yield data[start : start + size]
        rest = data[whole:]
    if rest:
        yield rest


def _inflate(data: bytes, pieces: Iterator[bytes], wbits: int, name: str) -> Iterator[bytes]:
    """Inflate what starts with `data`. As in browsers, bytes that start no further member are ignored."""
    while True:
        stream = isal_zlib.decompressobj(wbits)
        while not stream.eof:
            try:
                output = stream.decompress(data, _OUTPUT_STEP)
            except isal_zlib.error as error:  # type: ignore[misc]
                raise BadCoding(f"the {name} stream is corrupt") from error
            if not (data or output or stream.eof):
                raise BadCoding(f"the {name} stream is cut short")
            yield output
            data = stream.unused_data if stream.eof else stream.unconsumed_tail or next(pieces, b"")
        if len(data) < len(GZIP_MAGIC):
            data += next(pieces, b"")
        if name != "gzip" or not data or not GZIP_MAGIC.startswith(data[:2]):
            return


def gunzip(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The content of a gzip stream, a little at a time. Raises BadCoding where it breaks off."""
    pieces = _pieces(chunks, _INPUT_STEP)
    yield from _inflate(next(pieces, b""), pieces, 16 + isal_zlib.MAX_WBITS, "gzip")


def _deflate(chunks: Iterable[bytes]) -> Iterator[bytes]:
    pieces = _pieces(chunks, _INPUT_STEP)
    first = next(pieces, b"")
    # RFC 9110 asks for the zlib wrapper (RFC 1950), which some servers leave off.
    wrapped = len(first) > 1 and first[0] & 0x8F == 8 and int.from_bytes(first[:2]) % 31 == 0
    yield from _inflate(first, pieces, isal_zlib.MAX_WBITS if wrapped else -isal_zlib.MAX_WBITS, "deflate")


def _brotli(chunks: Iterable[bytes]) -> Iterator[bytes]:
    import brotli

    stream = brotli.Decompressor()
    try:
        for piece in _pieces(chunks, _INPUT_STEP):
            yield stream.process(piece, output_buffer_limit=_OUTPUT_STEP)
            while not stream.is_finished() and (
                output := stream.process(b"", output_buffer_limit=_OUTPUT_STEP)
            ):
                yield output
    except brotli.error as error:
        raise BadCoding("the br stream is corrupt") from error
    if not stream.is_finished():
        raise BadCoding("the br stream is cut short")


def _zstd(chunks: Iterable[bytes]) -> Iterator[bytes]:
    import zstandard

    context = zstandard.ZstdDecompressor()
    frame = context.decompressobj()
    try:
        for piece in _pieces(chunks, _ZSTD_STEP):
            while piece:
                if frame.eof:
                    frame = context.decompressobj()
                if output := frame.decompress(piece):
                    yield output
                piece = frame.unused_data if frame.eof else b""
    except zstandard.ZstdError as error:
        raise BadCoding("the zstd stream is corrupt") from error
    if not frame.eof:
        raise BadCoding("the zstd stream is cut short")


_DECODERS: dict[str, Callable[[Iterable[bytes]], Iterator[bytes]]] = {
    "gzip": gunzip,
    "x-gzip": gunzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}


def capped(chunks: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """The first `limit` bytes, and then TooLarge if there are more."""
    for chunk in chunks:
        if len(chunk) > limit:
            yield chunk[:limit]
            raise TooLarge(b"")
        limit -= len(chunk)
        yield chunk


def decode_body(raw: bytes, content_encoding: str, limit: int) -> bytes:
    """The body without its content codings. Raises TooLarge or BadCoding."""
    names = [name for name in content_encoding.lower().replace(",", " ").split() if name != "identity"]
    # With a label that it does not know, such as "none" or "utf-8", a browser takes the body as it came.
    if not (raw and names and all(name in _DECODERS for name in names)):
        if len(raw) > limit:
            raise TooLarge(raw[:limit])
        return raw
    if len(names) > _MAX_LAYERS:
        raise BadCoding(f"more than {_MAX_LAYERS} content codings are stacked")
    chunks = _DECODERS[names.pop()]([raw])
    for name in reversed(names):
        # An inner layer can be huge yet unpack to nothing. An honest one is barely larger than its content.
        chunks = _DECODERS[name](capped(chunks, 2 * limit + _OUTPUT_STEP))
    parts: list[bytes] = []
    try:
        parts.extend(filter(None, capped(chunks, limit)))
    except TooLarge:
        raise TooLarge(b"".join(parts)) from None
    return b"".join(parts)
