"""Which files a folder has, and what they are called."""

import re
from dataclasses import dataclass
from typing import Self

from crawler.model.records import CrawlIdentity

WARC = "warc"
UNCHANGED = "carry"
"""The key in Record.parts that locates an unchanged page in a recrawl's previous folder."""
LINE_STREAMS = ("pages", "link_graph", "discarded", "changes", "sitemaps")
_NAME = re.compile(
    rf"(?P<stem>{'|'.join(LINE_STREAMS)}|archive)(?:(?P<separator>-|\.open-)(?P<part>[0-9]{{5,12}}))?"
    r"\.(?P<suffix>jsonl|jsonl\.zst|warc\.gz)"
)


@dataclass(frozen=True, slots=True)
class FileName:
    """An output file's name, taken apart. `part` is None for a file that has no number."""

    stream: str
    part: int | None
    finished: bool

    @classmethod
    def parse(cls, name: str) -> Self | None:
        match = _NAME.fullmatch(name)
        if not match or (match["stem"] == "archive") != (match["suffix"] == "warc.gz"):
            return None
        stream = WARC if match["stem"] == "archive" else match["stem"]
        return cls(stream, int(match["part"]) if match["part"] else None, match["separator"] == "-")


@dataclass(frozen=True, slots=True)
class Layout:
    """A folder's streams, each one file or a run of parts. An unnumbered file counts as part 1."""

    streams: list[str]
    compress: bool
    rotate_bytes: int | None

    @classmethod
    def of(cls, crawl: CrawlIdentity, compress: bool, rotate_bytes: int | None) -> Self:
        optional = {
            "changes": crawl.recrawl,
            "sitemaps": crawl.options.get("sitemaps"),
            WARC: WARC in crawl.options.get("formats", ()),
        }
        streams = [stream for stream in (*LINE_STREAMS, WARC) if optional.get(stream, True)]
        return cls(streams, compress, rotate_bytes)

    @property
    def numbered(self) -> bool:
        return self.compress or self.rotate_bytes is not None

    def name(self, stream: str, part: int, *, finished: bool = False) -> str:
        """The file name of one part of a stream.

        An open part keeps its suffix, so tools read it, yet `pages-*` matches only finished ones.
        """
        number = ""
        if self.numbered:
            number = f"-{part:05}" if finished else f".open-{part:05}"
        if stream == WARC:
            return f"archive{number}.warc.gz"
        return f"{stream}{number}.jsonl{'.zst' if self.compress else ''}"

    def names(self, last_part: int) -> list[str]:
        """Every name that the files up to this part may have. An open name comes before the finished one."""
        names = (
            self.name(stream, part, finished=finished)
            for part in range(1, last_part + 1)
            for stream in self.streams
            for finished in (False, True)
        )
        return list(dict.fromkeys(names))

    def as_options(self) -> str:
        """The options that ask for this layout, for a message."""
        named = ["`compress`"] if self.compress else []
        if self.rotate_bytes is not None:
            named.append(f"`rotate_bytes` {self.rotate_bytes}")
        return " ".join(named) or "neither `compress` nor `rotate_bytes`"
