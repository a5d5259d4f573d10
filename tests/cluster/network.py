"""Hosts in network namespaces, joined by a router that can drop what passes between any two. Linux only.

Everything lives in the process and mount namespaces that `run_contained` makes, so the kernel removes the
hosts and their processes however the run ends. No route leads out.
"""

import contextlib
import ctypes
import itertools
import os
import subprocess
import sys
from pathlib import Path

HERE = "sites"
"""The host that the calling process is on. It has every `site_address`."""
_ROUTER = "router"
_SITES = "10.200.0.0/16"
_NAMESPACES = Path("/run/netns")


def contained(*command):
    """The command, wrapped so that it runs in namespaces of its own and ends with its parent."""
    unshare = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child"]
    if os.geteuid():
        unshare.append("--map-root-user")
    return ["setpriv", "--pdeathsig", "KILL", *unshare, *map(str, command)]


def run_contained(module, *arguments):
    """Run a module in namespaces of its own, where it may make a `Network`. Returns its exit status."""
    return subprocess.run(contained(sys.executable, "-u", "-m", module, *arguments)).returncode


def site_address(number):
    return f"10.200.{number // 250}.{number % 250 + 1}"


def _ip(host, *commands):
    subprocess.run(["ip", "-netns", host, "-batch", "-"], input="\n".join(commands), text=True, check=True)


def _move_thread_to(host):
    with (_NAMESPACES / host).open() as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
            raise OSError(ctypes.get_errno(), f"cannot enter {host}")


class Network:
    def __init__(self, hosts):
        assert os.getpid() == 1, "a Network is only for a module that run_contained has started"
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", _NAMESPACES.parent], check=True)
        subprocess.run(["ip", "netns", "attach", HERE, str(os.getpid())], check=True)
        for host in (_ROUTER, *hosts):
            subprocess.run(["ip", "netns", "add", host], check=True)
        self.addresses = {}
        for number, host in enumerate((HERE, *hosts)):
            self._plug_in(host, f"10.100.{number}")
        _ip(HERE, f"route add local {_SITES} dev lo")
        _ip(_ROUTER, f"route add {_SITES} via {self.addresses[HERE]}")
        with self.on(_ROUTER):
            Path("/proc/sys/net/ipv4/ip_forward").write_text("1")

    def _plug_in(self, host, subnet):
        self.addresses[host] = f"{subnet}.2"
        port = f"to-{host}"
        _ip(
            _ROUTER,
            f"link add name {port} type veth peer name eth0 netns {host}",
            f"address add {subnet}.1/24 dev {port}",
            f"link set {port} up",
        )
        _ip(
            host,
            f"address add {subnet}.2/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
            f"route add default via {subnet}.1",
        )

    @contextlib.contextmanager
    def on(self, host):
        """The sockets and processes that this thread makes in the block are on `host`."""
        _move_thread_to(host)
        try:
            yield
        finally:
            _move_thread_to(HERE)

    @contextlib.contextmanager
    def cut(self, some, others):
        """Drop every packet between two groups of hosts, with no word to the sender."""
        pairs = [*itertools.product(some, others), *itertools.product(others, some)]
        rules = [f"from {self.addresses[one]} to {self.addresses[other]} blackhole" for one, other in pairs]
        _ip(_ROUTER, *(f"rule add {rule}" for rule in rules))
        yield
        _ip(_ROUTER, *(f"rule del {rule}" for rule in rules))
