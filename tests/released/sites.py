"""The site that the fixtures are crawls of. They hold its URLs, so each has a fixed address and port."""

import asyncio
import socket

from tests.support.site import Site, html, plain, redirect, status

PORT = 18431  # below the range that the kernel hands out
NETWORKS = {"killed": "127.77.1", "parts": "127.77.2", "cluster": "127.77.3", "recrawl": "127.77.4"}
NUMBERED = [f"/page/{number}" for number in range(16)]


class FixedSite(Site):
    """Two domains: `home` with nearly everything, and `flaky`, a single page."""

    def __init__(self, fixture):
        super().__init__()
        self._hosts = f"{NETWORKS[fixture]}.1", f"{NETWORKS[fixture]}.2"
        self.home, self.flaky = (f"http://{host}:{PORT}" for host in self._hosts)
        self.seeds = [f"{self.home}/", f"{self.flaky}/flaky"]
        self.pages = sorted(self.seeds + [self.home + path for path in ("/moved", "/deep", *NUMBERED)])
        self["/robots.txt"] = plain("User-agent: *\nDisallow: /private\n")
        self["/moved"] = redirect("/target", 301)
        self["/missing"] = status(404)
        self.serve_page("/", "/moved", "/missing", "/private", *NUMBERED)
        self.serve_page("/target", "/deep")
        for path in ("/flaky", "/deep", *NUMBERED):
            self.serve_page(path)

    def __enter__(self):
        super().__enter__()
        for host in self._hosts:
            self.url(host=host)
        return self

    def serve_page(self, path, *links, edition=1):
        """Serve a page at `path`, which answers 304 to a caller that has this edition."""
        etag = f'"{edition}"'

        async def handle(hit):
            if hit.headers.get("if-none-match") == etag:
                return status(304, ETag=etag)
            reply = html(*links, title=path, text=f"Edition {edition} of {path}, café.")
            reply.headers = {"ETag": etag}
            return reply

        self[path] = handle

    async def _listen(self, host):
        """Wait for the port if another test has it."""
        async with asyncio.timeout(120):
            while True:
                try:
                    listener = socket.create_server((host, PORT))
                    break
                except OSError:
                    await asyncio.sleep(0.1)
        self._ports[host] = PORT
        self._servers.append(await asyncio.start_server(self._serve, sock=listener))
