import errno
import os
import random

import pytest

from crawler.limits import MIB
from crawler.output import disk
from crawler.output.lines import Source, scan


def refuse(descriptor, data):
    raise OSError(errno.EINVAL, "this file system writes nothing directly")


def write_one_block(descriptor, data, write=os.write):
    return write(descriptor, memoryview(data)[:4096])


@pytest.mark.parametrize("write", [os.write, refuse, write_one_block])
def test_large_appends_keep_every_byte_wherever_they_start(tmp_path, monkeypatch, write):
    monkeypatch.setattr(os, "write", write)
    chance, path, expected = random.Random(1), tmp_path / "file", b""
    for sizes in ([MIB], [5, 0, 2 * MIB + 7], [100], [3000, 3000, MIB - 6000], [300_000] * 8):
        pieces = [chance.randbytes(size) for size in sizes]
        disk.append(path, pieces)
        expected += b"".join(pieces)
    assert path.read_bytes() == expected


def test_lines_of_any_length_are_read_with_their_offsets(tmp_path):
    lines = [b"x" * size + b"\n" for size in (32_767, 1, 70_000, 3 * MIB, 2, 2)] + [b"last"]
    path = tmp_path / "pages.jsonl"
    path.write_bytes(b"".join(lines))
    starts = [sum(map(len, lines[:place])) for place in range(len(lines))]
    assert [(each.offset, each.data) for each in scan(Source(path))] == list(zip(starts, lines, strict=True))
    assert [each.data for each in scan(Source(path, end=starts[5]), starts[2])] == lines[2:5]
    assert [each.data for each in scan(Source(path, end=starts[6]))] == lines[:6]
