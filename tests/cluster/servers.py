"""Redis as operators run it: with replicas and Sentinels."""

import shutil
import subprocess

import redis

from tests.support.processes import RedisServer, free_port, wait_until


class TcpRedis(RedisServer):
    """Also listens on a port of `host`. With `tls`, a PEM file, that port speaks only TLS."""

    def __init__(self, *settings, tls=None, host="127.0.0.1"):
        self.host, self.port = host, free_port()
        listen = ["--port", str(self.port)]
        if tls:
            files = [word for kind in ("cert", "key", "ca-cert") for word in (f"--tls-{kind}-file", str(tls))]
            listen = ["--tls-port", str(self.port), "--tls-replication", "yes", *files]
        listen += ["--bind", host, "--protected-mode", "no"]
        super().__init__("--repl-diskless-sync-delay", "0", *listen, *settings)

    def require_password(self, password):
        self.client.config_set("masterauth", password)
        self.client.config_set("requirepass", password)
        self.client.close()
        self.client = redis.Redis.from_url(self.url, password=password)

    def follow(self, primary):
        self.client.replicaof(primary.host, primary.port)
        wait_until(lambda: self.client.info("replication")["master_link_status"] == "up", what="the replica")

    def fall_behind(self):
        """Hear no more from the primary, while still being its replica."""
        self.client.config_set("masterauth", "wrong")
        self.client.execute_command("CLIENT", "KILL", "TYPE", "master")


class Sentinel(TcpRedis):
    def __init__(self, primary, password=None, tls=None, host="127.0.0.1"):
        super().__init__(tls=tls, host=host)
        self.client.connection_pool.connection_kwargs["password"] = "watchword"
        self._watched = [
            f"sentinel monitor tiptoe {primary.host} {primary.port} 2",
            "requirepass watchword",
            "sentinel down-after-milliseconds tiptoe 2000",
            "sentinel failover-timeout tiptoe 4000",
        ]
        if password:
            self._watched.append(f"sentinel auth-pass tiptoe {password}")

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

    def sees_all_well(self):
        others = [*self.client.sentinel_slaves("tiptoe"), *self.client.sentinel_sentinels("tiptoe")]
        flags = {each["flags"] for each in (self.client.sentinel_master("tiptoe"), *others)}
        links = {each["master-link-status"] for each in others if each["is_slave"]}
        is_tilted = self.client.info("sentinel")["sentinel_tilt"]
        return flags == {"master", "slave", "sentinel"} and links == {"ok"} and not is_tilted
