"""Made-up sites for long crawls: /p links to /p0 to /p9, each of those to ten more, and so on."""

import contextlib
import re
import resource
import selectors
import socket
import struct
import threading
import time
from collections import defaultdict, deque

from tests.benchmarks.nginx import Sites, addresses
from tests.support.processes import free_port

PAGES_A_SITE = 11_111
_DEEPEST = 4
_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("@ll")
_PROSE = "<p>A paragraph of plain words, long enough to give the parser some text to read.</p>" * 25


def page(path, host, *, leaf):
    """About 2.5 KB. One link leaves the site for an address of its own, and is out of scope."""
    children = "" if leaf else "".join(f'<a href="{path}{digit}">{digit}</a>' for digit in range(10))
    links = f'<a href="/p">Home</a>{children}<a href="http://elsewhere.invalid/{host}{path}">Away</a>'
    return f"<!doctype html><title>{path}</title><h1>{path}</h1>{_PROSE}{links}"


def nginx_directives():
    inner, leaf = page("${uri}", "${host}", leaf=False), page("${uri}", "${host}", leaf=True)
    return f"""
        default_type text/html;
        location ~ "^/p[0-9]{{{_DEEPEST}}}$" {{ return 200 '{leaf}'; }}
        location /p {{ return 200 '{inner}'; }}
        location / {{ return 404; }}
    """


def robots_directives(rules=60):
    """A robots.txt of about 2.5 KB, which is a shop's or a newspaper's, and is different on each host."""
    lines = "".join(
        f"Disallow: /section-{number}/${{host}}/{'*?sort=' * (number % 2)}\\n" for number in range(rules)
    )
    return f"location = /robots.txt {{ default_type text/plain; return 200 'User-agent: *\\n{lines}'; }}"


def _response(host, path):
    if not path.startswith("/p"):
        return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
    body = page(path, host, leaf=len(path) - len("/p") == _DEEPEST)
    head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


class SlowSites:
    """The same sites, answering after a pause, which nginx cannot do.

    `arrivals` has the kernel's time for each request to each address. This thread may read a request
    late on a busy machine, and by its own clock the next one would then look early.
    """

    def __init__(self, count, pause_seconds):
        self._hosts, self._pause = addresses(count), pause_seconds
        self._selector, self._due, self._stop = selectors.DefaultSelector(), deque(), threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self.arrivals = defaultdict(list)

    def __enter__(self):
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        port = free_port()
        for host in self._hosts:
            listener = socket.create_server((host, port))
            listener.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
            self._selector.register(listener, selectors.EVENT_READ)
        self.sites = Sites([f"http://{host}:{port}" for host in self._hosts], {})
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        for key in self._selector.get_map().values():
            key.fileobj.close()
        self._selector.close()

    def _serve(self):
        while not self._stop.is_set():
            for key, _ in self._selector.select(self._due[0][0] - time.time() if self._due else 0.05):
                if key.data:
                    self._read(key.fileobj, key.data)
                else:
                    connection, _ = key.fileobj.accept()
                    self._selector.register(connection, selectors.EVENT_READ, connection.getsockname()[0])
            while self._due and self._due[0][0] <= time.time():
                _, connection, response = self._due.popleft()
                with contextlib.suppress(OSError):
                    connection.sendall(response)

    def _read(self, connection, host):
        """On loopback a request comes in one piece."""
        request = b""
        with contextlib.suppress(ConnectionError):
            request, stamps, _, _ = connection.recvmsg(65536, socket.CMSG_SPACE(_TIMESPEC.size))
        if not request:
            self._selector.unregister(connection)
            connection.close()
            return
        seconds, nanoseconds = _TIMESPEC.unpack(stamps[0][2])
        self.arrivals[host].append(seconds + nanoseconds / 1e9)
        path = re.match(rb"GET (\S+)", request)[1].decode()
        self._due.append((time.time() + self._pause, connection, _response(host, path)))
