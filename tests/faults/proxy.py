"""Proxies in front of Redis, which stand in for a network that is slow or loses things."""

import contextlib
import ctypes
import socket
import socketserver
import struct
import threading
import time

_SO_ATTACH_FILTER = 26
_DROP_EVERY_PACKET = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))  # BPF: return 0


class Proxy(socketserver.ThreadingTCPServer):
    """New connections go to `upstream`. Those that are open stay where they are, as when a DNS name moves."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream, self.clients = upstream, []
        self.url = f"redis://127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def pass_command(self, data, client):
        return data

    def pass_reply(self, data, client):
        """What the client is sent. None ends its connection."""
        return data

    def vanish(self):
        """Leave the open connections as a host that lost power does: not even TCP answers. Linux only."""
        program = struct.pack("HP", 1, ctypes.addressof(_DROP_EVERY_PACKET))
        for client in self.clients:
            if client.fileno() >= 0:
                client.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)


class SlowProxy(Proxy):
    """Adds `seconds` to each round trip, half on each way."""

    def __init__(self, upstream, seconds):
        super().__init__(upstream)
        self._one_way = seconds / 2

    def pass_command(self, data, client):
        time.sleep(self._one_way)
        return data

    pass_reply = pass_command


class LossyProxy(Proxy):
    """Of the commands that contain `marker`, every `every`-th takes effect but is never answered."""

    def __init__(self, upstream, marker, every):
        super().__init__(upstream)
        self._marker, self._every, self._doomed = marker, every, set()
        self._seen = self.lost = 0

    def pass_command(self, data, client):
        if self._marker in data:
            self._seen += 1
            if self._seen % self._every == 0:
                self._doomed.add(client)
        return data

    def pass_reply(self, data, client):
        if client not in self._doomed:
            return data
        self.lost += 1
        return None


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, client = self.server, self.request
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        proxy.clients.append(client)
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as redis:
            redis.connect(str(proxy.upstream.folder / "socket"))
            threading.Thread(target=self._copy, args=[client, redis, proxy.pass_command], daemon=True).start()
            self._copy(redis, client, proxy.pass_reply)

    def _copy(self, source, target, change):
        with contextlib.suppress(OSError):
            while (data := source.recv(1 << 20)) and (data := change(data, self.request)) is not None:
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_WR)
