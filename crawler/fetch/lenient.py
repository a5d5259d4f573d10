"""Responses that browsers show and aiohttp's parser refuses, mended before it sees them."""

import re
from typing import Any

from aiohttp.client_proto import ResponseHandler

from crawler import limits

_HEAD_END = re.compile(rb"\n\r?\n")
_INTERIM = re.compile(rb"HTTP/\S+ +1")
_NAME = rb"[\w!#$%&'*+.^`|~-]+"
_SPACED_NAME = re.compile(rb"(\n%b)[ \t]+:" % _NAME)
_NOT_A_FIELD = re.compile(rb"\n(?!%b:|[ \t])[^\n]*" % _NAME)
_FRAMING = re.compile(rb"\n(?:content-length:([^\n]*)|transfer-encoding:)", re.IGNORECASE)
_OTHER_FIELDS = rb"(?:\n(?!(?i:content-length|transfer-encoding):)[\w-]++:.*+)*+"
_ORDINARY = re.compile(
    rb".*+%b(?:\n(?i:content-length: (\d{1,18})\r?|transfer-encoding:.*+))?%b"
    % (_OTHER_FIELDS, _OTHER_FIELDS)
)


def mend(head: bytes) -> tuple[bytes, int | None]:
    """A response head without its last line breaks, and the body's length if the head gives it."""
    if ordinary := _ORDINARY.fullmatch(head):
        return head, int(ordinary[1]) if ordinary[1] else None
    head = _NOT_A_FIELD.sub(b"", _SPACED_NAME.sub(rb"\1:", head))
    framing = [match[1] for match in _FRAMING.finditer(head)]
    # RFC 9112, section 6.3: Transfer-Encoding wins, and repeats of one length count as that length.
    lengths = set() if None in framing else {each.strip() for field in framing for each in field.split(b",")}
    if len(lengths) > 1 or not all(each.isdigit() and len(each) < 20 for each in lengths):
        return head, None  # there is no telling where the body ends, and the parser says so
    length = int(lengths.pop()) if lengths else None
    head = _FRAMING.sub(lambda match: match[0] if match[1] is None else b"", head)
    return head if length is None else head + b"\nContent-Length: %d\r" % length, length


class LenientHandler(ResponseHandler):
    """Holds each response back until its head is whole, and drops what comes after its stated length."""

    _head: bytes | None = None
    _left: int | None = None

    def set_response_params(self, **settings: Any) -> None:
        self._head, self._left = b"", None
        super().set_response_params(**settings)

    def data_received(self, data: bytes) -> None:
        while data and self._head is not None:
            data = self._take_head(self._head, data)
            if not data:
                return
        if self._left is not None:
            if len(data) > self._left:
                self.force_close()  # the rest must not be taken for the next response
                data = data[: self._left]
            self._left -= len(data)
        super().data_received(data)

    def _take_head(self, held: bytes, data: bytes) -> bytes:
        """Pass the head on once it is whole, and return what follows it."""
        data, self._head = held + data, None
        if end := _HEAD_END.search(data, max(len(held) - 2, 0)):
            head, length = mend(data[: end.start()])
            self._head, self._left = (b"", None) if _INTERIM.match(head) else (None, length)
            super().data_received(head + end[0])
            return data[end.end() :]
        if len(data) > limits.HEADER_BYTES or not b"HTTP/".startswith(data[:5]):
            return data  # for the parser to judge
        self._head = data
        return b""
