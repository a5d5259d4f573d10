"""Redis as operators run it: replicas, Sentinels, and one address in front of whichever is the primary."""

import contextlib
import shutil
import socket
import socketserver
import subprocess
import threading

import redis

from tests.support.processes import RedisServer, free_port, wait_until


class TcpRedis(RedisServer):
    """Also listens on a port of 127.0.0.1. With `tls`, a PEM file, that port speaks only TLS."""

    def __init__(self, *settings, tls=None):
        self.port = free_port()
        listen = ["--port", str(self.port)]
        if tls:
            files = [word for kind in ("cert", "key", "ca-cert") for word in (f"--tls-{kind}-file", str(tls))]
            listen = ["--tls-port", str(self.port), "--tls-replication", "yes", *files]
        super().__init__("--bind", "127.0.0.1", "--repl-diskless-sync-delay", "0", *listen, *settings)

    def require_password(self, password):
        self.client.config_set("masterauth", password)
        self.client.config_set("requirepass", password)
        self.client.close()
        self.client = redis.Redis.from_url(self.url, password=password)

    def follow(self, primary):
        self.client.replicaof("127.0.0.1", primary.port)
        wait_until(lambda: self.client.info("replication")["master_link_status"] == "up", what="the replica")

    def fall_behind(self):
        """Hear no more from the primary, while still being its replica."""
        self.client.config_set("masterauth", "wrong")
        self.client.execute_command("CLIENT", "KILL", "TYPE", "master")


class Sentinel(TcpRedis):
    def __init__(self, primary, password, tls):
        super().__init__(tls=tls)
        self.client.connection_pool.connection_kwargs["password"] = "watchword"
        self._watched = [
            f"sentinel monitor tiptoe 127.0.0.1 {primary.port} 2",
            f"sentinel auth-pass tiptoe {password}",
            "requirepass watchword",
            "sentinel down-after-milliseconds tiptoe 2000",
            "sentinel failover-timeout tiptoe 4000",
        ]

    def start(self):
        program = shutil.which("redis-server") or "valkey-server"
        (self.folder / "sentinel.conf").write_text("\n".join(self._watched))
        own = ["--sentinel", "--port", "0", "--unixsocket", f"{self.folder}/socket"]
        command = [program, "sentinel.conf", *own, *self._settings]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        wait_until(self._answers, what="the Sentinel")

    def knows(self, *, replicas, others):
        state = self.client.sentinel_master("tiptoe")
        return (state["num-slaves"], state["num-other-sentinels"]) == (replicas, others)


class OneAddress(socketserver.ThreadingTCPServer):
    """New connections go to `primary`. Those that are open stay where they are, as when a DNS name moves."""

    daemon_threads = True

    def __init__(self, primary):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.primary = primary
        self.url = f"redis://127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def rewrite(self, reply):
        return reply


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        address = ("127.0.0.1", self.server.primary.port)
        with contextlib.suppress(OSError), socket.create_connection(address) as upstream:
            threading.Thread(target=_copy, args=[self.request, upstream, bytes], daemon=True).start()
            _copy(upstream, self.request, self.server.rewrite)


def _copy(source, target, rewrite):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(rewrite(data))
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
