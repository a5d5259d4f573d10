"""nginx on loopback addresses, each of which a crawler takes for a site of its own."""

import contextlib
import resource
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

import trustme

from tests.benchmarks.measure import scratch
from tests.support.processes import free_port, wait_until

MANUALS = {
    "postgresql": Path("/usr/share/doc/postgresql-doc-15/html"),
    "python": Path("/usr/share/doc/python3.11/html"),
}
_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 20000; }}
http {{
    access_log off;
    log_not_found off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    types {{ text/html html; image/svg+xml svg; }}
    default_type application/octet-stream;
    charset utf-8;
    sendfile on;
    keepalive_requests 1000000;
    server {{
        {listen}
        {body}
    }}
}}
"""
_TLS_AND_GZIP = "ssl_certificate site.pem; ssl_certificate_key site.pem; ssl_protocols TLSv1.3; gzip on;"


@dataclass
class Sites:
    origins: list[str]
    env: dict[str, str]
    """What makes a client trust the sites' certificate."""

    def urls(self, path):
        return [origin + path for origin in self.origins]


def addresses(count):
    return [str(IPv4Address("127.1.0.1") + number) for number in range(count)]


def _accepts(address, port):
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


def files(root):
    """Directives that serve a folder, with pages that stay fresh in a cache."""
    if not root.is_dir():
        sys.exit(f"{root} is missing: install Debian's postgresql-doc-15 and python3.11-doc")
    return f'root "{root}"; expires 1d;'


@contextlib.contextmanager
def serve(directives, count, *, https=False):
    """`count` sites, each with these server directives. HTTPS comes with gzip and a private CA."""
    hosts, port, env = addresses(count), free_port(), {}
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (most_files, most_files)
    )  # for nginx, which has a socket a site
    with scratch() as folder:
        if https:
            authority = trustme.CA()
            authority.issue_cert(*hosts).private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
            authority.cert_pem.write_to_path(folder / "ca.pem")
            env, directives = {"SSL_CERT_FILE": str(folder / "ca.pem")}, _TLS_AND_GZIP + directives
        listen = "".join(f"listen {host}:{port}{' ssl' * https};" for host in hosts)
        (folder / "nginx.conf").write_text(_CONFIG.format(listen=listen, body=directives))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], cwd=folder)
        try:
            wait_until(lambda: _accepts(hosts[-1], port), 10, "nginx")
            yield Sites([f"http{'s' * https}://{host}:{port}" for host in hosts], env)
        finally:
            process.kill()
            process.wait()
