"""python split_seeds.py FILE N: writes seeds-0.txt and so on, with each domain wholly in one of them."""

import sys
import zlib
from contextlib import ExitStack
from pathlib import Path

from crawler.urls.parts import site_of
from crawler.urls.seeds import read_seeds

with ExitStack() as files:
    shares = [files.enter_context(Path(f"seeds-{n}.txt").open("w")) for n in range(int(sys.argv[2]))]
    for url in read_seeds(Path(sys.argv[1]), lambda line, why: print(f"line {line}: {why}", file=sys.stderr)):
        print(url, file=shares[zlib.crc32(site_of(url).domain.encode()) % len(shares)])
