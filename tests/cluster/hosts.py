"""A whole cluster, each process on a host of its own: Redis, its replica, Sentinels, workers and a sink."""

import contextlib

import redis

from tests.cluster.network import Network
from tests.cluster.servers import Sentinel, TcpRedis
from tests.faults.rig import assert_running
from tests.support.processes import Commands, wait_until

REDISES = ("redis-1", "redis-2")
SENTINELS = ("sentinel-1", "sentinel-2", "sentinel-3")
WORKERS = ("worker-1", "worker-2", "worker-3")
SINK = "sink"
HOSTS = (*REDISES, *SENTINELS, *WORKERS, SINK)


class Hosts(contextlib.ExitStack):
    """The servers are watched through their unix sockets, which no cut affects."""

    def __init__(self, folder):
        super().__init__()
        self.network = Network(HOSTS)
        self.commands = self.enter_context(Commands(folder))
        self.out = self.commands.folder / "out" / "default"
        self.servers, self.processes = {}, {}
        for host in REDISES:
            self._start_server(host, TcpRedis)
        first, second = (self.servers[host] for host in REDISES)
        second.follow(first)
        sentinels = [self._start_server(host, Sentinel, first) for host in SENTINELS]
        wait_until(lambda: all(each.knows(replicas=1, others=2) for each in sentinels))
        listed = ",".join(f"{each.host}:{each.port}" for each in sentinels)
        url = f"redis+sentinel://{listed}/tiptoe?sentinel_password=watchword"
        self.commands.env["CRAWLER_REDIS_URL"] = url

    def _start_server(self, host, kind, *arguments):
        with self.network.on(host):
            self.servers[host] = self.enter_context(kind(*arguments, host=self.network.addresses[host]))
        return self.servers[host]

    def start_crawler(self):
        for host, command in {SINK: ("sink", "-o", "out"), **dict.fromkeys(WORKERS, ("worker",))}.items():
            with self.network.on(host):
                self.processes[host] = self.commands.start(*command)
        self.wait(lambda: self.client().hlen("crawler:_processes") == len(self.processes), "the heartbeats")

    def restart(self, host):
        """It comes back as a primary, with its old data, until the Sentinels see to it."""
        with self.network.on(host):
            self.servers[host].start()

    def named_by(self, sentinel):
        address, _ = self.servers[sentinel].client.execute_command(
            "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "tiptoe"
        )
        return next(host for host in REDISES if self.servers[host].host == address.decode())

    def primary(self):
        """The host that most of the Sentinels name."""
        named = [self.named_by(sentinel) for sentinel in SENTINELS]
        return max(REDISES, key=named.count)

    def replica(self):
        primary = self.primary()
        return next(host for host in REDISES if host != primary)

    def client(self):
        return self.servers[self.primary()].client

    def is_settled(self):
        """Whether the replica is in step, and every Sentinel knows that and could fail over to it."""
        with contextlib.suppress(redis.ConnectionError):  # the Sentinels throw a server's clients out
            link = self.servers[self.replica()].client.info("replication").get("master_link_status")
            agree = len({self.named_by(sentinel) for sentinel in SENTINELS}) == 1
            return link == "up" and agree and all(self.servers[each].sees_all_well() for each in SENTINELS)
        return False

    def wait(self, condition, what):
        """No fault is an excuse for a worker or the sink to exit."""

        def checked():
            assert_running(*self.processes.values())
            with contextlib.suppress(redis.ConnectionError):
                return condition()

        wait_until(checked, 180, what)
