"""A proxy in front of Redis that lets a command take effect and then loses its reply."""

import contextlib
import socket
import socketserver
import threading


class LossyProxy(socketserver.ThreadingTCPServer):
    """Of the commands that contain `marker`, every `every`-th ends its connection unanswered."""

    daemon_threads = True

    def __init__(self, redis_server, marker, every):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream, self._marker, self._every = str(redis_server.folder / "socket"), marker, every
        self.url = f"redis://127.0.0.1:{self.server_address[1]}"
        self._seen = self.lost = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def dooms(self, command):
        self._seen += self._marker in command
        return self._marker in command and self._seen % self._every == 0


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        self._doomed = False
        with socket.socket(socket.AF_UNIX) as redis, contextlib.suppress(OSError):
            redis.connect(self.server.upstream)
            threading.Thread(target=self._pass_commands, args=[redis], daemon=True).start()
            while (reply := redis.recv(1 << 16)) and not self._doomed:
                self.request.sendall(reply)
            self.server.lost += bool(reply)
            self.request.shutdown(socket.SHUT_RDWR)

    def _pass_commands(self, redis):
        with contextlib.suppress(OSError):
            while command := self.request.recv(1 << 16):
                self._doomed |= self.server.dooms(command)
                redis.sendall(command)
            redis.shutdown(socket.SHUT_WR)
