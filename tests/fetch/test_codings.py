import gzip
import random
import tracemalloc
import zlib

import brotli
import pytest
import zstandard

from crawler.fetch.codings import ACCEPT_ENCODING, BadCoding, TooLarge, decode_body
from crawler.limits import MIB

PAGE = random.Random(1).randbytes(40_000) + b"<p>text</p>" * 90_000
PACKERS = [
    pytest.param("gzip", gzip.compress, id="gzip"),
    pytest.param(" X-GZip ", gzip.compress, id="x-gzip"),
    pytest.param("deflate", zlib.compress, id="zlib"),
    pytest.param("deflate", lambda data: zlib.compress(data, wbits=-15), id="raw"),
    pytest.param("br", lambda data: brotli.compress(data, quality=4), id="br"),
    pytest.param("zstd", zstandard.compress, id="zstd"),
    pytest.param("gzip, identity,br", lambda data: brotli.compress(gzip.compress(data)), id="gzip-br"),
    pytest.param("zstd, gzip", lambda data: gzip.compress(zstandard.compress(data)), id="zstd-gzip"),
]


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
class TestEveryCoding:
    def test_the_limit_is_exact(self, coding, pack):
        assert decode_body(pack(PAGE), coding, len(PAGE)) == PAGE
        with pytest.raises(TooLarge) as caught:
            decode_body(pack(PAGE), coding, len(PAGE) - 1)
        assert caught.value.head == PAGE[:-1]

    def test_empty(self, coding, pack):
        assert decode_body(b"", coding, 10) == decode_body(pack(b""), coding, 10) == b""

    def test_every_cut_is_refused(self, coding, pack):
        packed = pack(b"<p>some text</p>" * 50)
        for end in range(1, len(packed)):
            with pytest.raises(BadCoding):
                decode_body(packed[:end], coding, MIB)

    def test_a_body_that_was_never_packed_is_refused(self, coding, pack):
        with pytest.raises(BadCoding):
            decode_body(b"<html><body>plain</body></html>", coding, MIB)

    def test_a_bomb_is_not_unpacked(self, coding, pack):
        bomb = pack(bytes(32 * MIB))
        tracemalloc.start()
        try:
            with pytest.raises(TooLarge) as caught:
                decode_body(bomb, coding, 1000)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert caught.value.head == bytes(1000)
        assert peak < 10 * MIB


@pytest.mark.parametrize(("coding", "pack"), [("gzip", gzip.compress), ("zstd", zstandard.compress)])
def test_members_are_joined_wherever_they_meet(coding, pack):
    for size in range(16_340, 16_390):
        first = PAGE[:size]
        assert decode_body(pack(first) + pack(b"") + pack(b"end"), coding, MIB) == first + b"end"
    for end in range(1, len(pack(b"b"))):
        with pytest.raises(BadCoding):
            decode_body(pack(b"a") + pack(b"b")[:end], coding, MIB)


def test_bytes_after_a_gzip_stream_are_ignored():
    assert decode_body(gzip.compress(b"page") + b"\n<!-- cached -->", "gzip", 10) == b"page"


def test_a_wrong_checksum_is_refused():
    with pytest.raises(BadCoding, match="corrupt"):
        decode_body(gzip.compress(b"page")[:-8] + bytes(8), "gzip", 10)


@pytest.mark.parametrize("coding", ["", "identity", "none", "UTF-8", "gzip, nonsense"])
def test_other_labels_leave_the_body_alone(coding):
    assert decode_body(b"page", coding, 4) == b"page"
    with pytest.raises(TooLarge) as caught:
        decode_body(b"page", coding, 3)
    assert caught.value.head == b"pag"


def test_an_inner_layer_that_unpacks_to_nothing_is_bounded():
    with pytest.raises(TooLarge):
        decode_body(gzip.compress(gzip.compress(b"") * 50_000), "gzip, gzip", 1000)


def test_endless_stacking_is_refused():
    with pytest.raises(BadCoding, match="stacked"):
        decode_body(b"x", "gzip," * 2000, 1000)


def test_all_that_is_offered_is_understood():
    for coding in ACCEPT_ENCODING.split(", "):
        with pytest.raises(BadCoding):
            decode_body(b"\xff" * 20, coding, 100)
