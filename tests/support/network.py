"""A DNS server and an HTTP proxy on loopback."""

import asyncio
import socket
import struct
import threading
from urllib.parse import urlsplit

from tests.support.site import status


class NameServer:
    """Knows the IPv4 addresses in `names`. It never answers for a name that starts with "slow"."""

    def __init__(self):
        self.names, self.asked = {}, []
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.address = "{}:{}".format(*self._socket.getsockname())
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._socket.sendto(b"", self._socket.getsockname())
        self._thread.join()
        self._socket.close()

    def _serve(self):
        while (received := self._socket.recvfrom(2048))[0]:
            query, client = received
            labels, at = [], 12
            while length := query[at]:
                labels.append(query[at + 1 : at + 1 + length].decode().lower())
                at += length + 1
            name, question = ".".join(labels), query[12 : at + 5]
            self.asked.append(name)
            if name.startswith("slow"):
                continue
            answer = b""
            if name in self.names and question[-4:-2] == b"\0\1":
                answer = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4) + socket.inet_aton(self.names[name])
            head = struct.pack("!5H", 0x8180 if name in self.names else 0x8183, 1, bool(answer), 0, 0)
            self._socket.sendto(query[:2] + head + question + answer, client)


async def _copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()


def proxy_to(port, authorization=None):
    """A Site's fallback that makes it a proxy. Whatever is asked for, it connects to 127.0.0.1:`port`."""

    async def handle(hit):
        if hit.headers.get("proxy-authorization") != authorization:
            return status(407)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        if hit.method == "CONNECT":
            hit.writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            await asyncio.gather(_copy(hit.reader, writer), _copy(reader, hit.writer))
            return None
        fields = "".join(f"{k}: {v}\r\n" for k, v in hit.headers.items() if not k.startswith("proxy-"))
        writer.write(f"GET {urlsplit(hit.path).path} HTTP/1.1\r\n{fields}\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.rpartition(b"Content-Length:")[2]))
        writer.close()
        hit.writer.write(head[:-2] + b"Connection: close\r\n\r\n" + body)
        return None

    return handle


def raw(response):
    """A route that writes these bytes and hangs up."""

    async def handle(hit):
        hit.writer.write(response)
        await hit.writer.drain()

    return handle
