"""deploy/ and docker-compose.yml. Each service's own command is run, natively, with its paths moved."""

import configparser
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import trustme
import yaml

from crawler.cli import make_app
from tests.faults.rig import tear_a_transaction
from tests.support.processes import REPO, RedisServer, free_port, lines, wait_until
from tests.support.site import tree

SERVICES = yaml.safe_load((REPO / "docker-compose.yml").read_text())["services"]


def test_compose_accepts_the_file():
    for compose in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(compose[0])
            and subprocess.run([*compose, "version"], capture_output=True).returncode == 0
        ):
            resolved = yaml.safe_load(subprocess.check_output([*compose, "config"], cwd=REPO))["services"]
            assert {port["host_ip"] for each in resolved.values() for port in each.get("ports", [])} == {
                "127.0.0.1"
            }
            return
    pytest.skip("needs Docker Compose")


def test_the_image_is_built_once_and_never_pulled():
    own = {name: each for name, each in SERVICES.items() if each.get("image") == "tiptoe-crawler"}
    assert {name: ("build" in each, each["pull_policy"]) for name, each in own.items()} == {
        "worker": (True, "build"),
        "sink": (False, "never"),
        "api": (False, "never"),
    }


def test_the_services_crawl_together(site, cli):
    redis_port, api_port = free_port(), free_port()
    moved = {
        "${REDIS_PASSWORD:-}": "pass1234",
        "/etc/redis": str(REPO / "deploy"),
        "docker-entrypoint.sh": "env",
        "@redis:6379": f"@127.0.0.1:{redis_port}",
        "/data": str(cli.folder / "data"),
        "0.0.0.0": "127.0.0.1",
        "3002": str(api_port),
    }

    def here(text):
        return re.sub("|".join(map(re.escape, moved)), lambda match: moved[match[0]], text)

    def environment(name):
        own = {key: here(value) for key, value in SERVICES[name]["environment"].items() if value}
        return cli.env | own | {"PATH": f"{Path(sys.executable).parent}:{cli.env['PATH']}"}

    def healthy(name):
        kind, *words = map(here, SERVICES[name]["healthcheck"]["test"])
        if kind == "CMD-SHELL":
            words = ["sh", "-c", words[0].replace("redis-cli", f"redis-cli -p {redis_port}")]
        return subprocess.run(words, env=environment(name), capture_output=True).returncode == 0

    site.fallback = tree(20)
    words = SERVICES["redis"]["entrypoint"] + SERVICES["redis"]["command"]
    command = [*map(here, words), "--port", str(redis_port), "--bind", "127.0.0.1"]
    with subprocess.Popen(command, cwd=cli.folder, stdout=subprocess.DEVNULL) as redis:
        try:
            wait_until(lambda: healthy("redis"))
            assert not healthy("worker")
            for name in ("worker", "sink", "api"):
                module, *arguments = map(here, SERVICES[name]["command"])
                cli.start(*arguments, module=module, env=environment(name))
            wait_until(lambda: all(map(healthy, ("redis", "worker", "sink", "api"))))
            done = cli.run("enqueue", site.url("/0"), "--min-delay-seconds", 0, env=environment("sink"))
            assert "append-only" not in done.stderr
            pages = cli.folder / "data/default/pages.jsonl"
            wait_until(lambda: pages.exists() and pages.read_bytes().count(b"\n") == 20)
            assert httpx.get(f"http://127.0.0.1:{api_port}/crawl/default").json()["status"] == "completed"
        finally:
            redis.kill()


def test_repair_redis_cuts_a_torn_transaction(redis_server):
    redis_server.client.set("kept", 1)
    redis_server.kill()
    (log,) = redis_server.folder.glob("appendonlydir/*.incr.aof")
    whole = log.read_bytes()
    tear_a_transaction(redis_server.folder)
    log.with_name("appendonly.aof.0.incr.aof").write_bytes(whole)  # a leftover, with a later time
    log.with_name("temp-appendonly.aof.manifest").write_text("file appendonly.aof.2.incr.aof seq 2 type i\n")
    said = subprocess.check_output([REPO / "deploy/repair-redis", "echo", "started"], cwd=redis_server.folder)
    assert said.endswith(b"started\n")
    assert log.read_bytes() == whole


def test_the_private_redis_is_repaired_with_only_the_server_on_the_path(site, cli):
    site.fallback = tree(3)
    (programs := cli.folder / "bin").mkdir()
    (programs / "redis-server").symlink_to(shutil.which("redis-server") or shutil.which("valkey-server"))
    cli.env["PATH"] = str(programs)
    cli.run("crawl", site.url("/0"), "-o", "out", "--min-delay-seconds", 0)
    tear_a_transaction(cli.folder / "out/.crawler")
    assert cli.status("-o", "out")["pages"] == 3
    assert not any(b"skipped:torn" in path.read_bytes() for path in cli.folder.glob("out/.crawler/*/*.aof"))


@pytest.mark.parametrize("unit", sorted((REPO / "deploy/systemd").iterdir()), ids=lambda path: path.name)
def test_a_units_command_is_valid(unit):
    settings = configparser.ConfigParser(interpolation=None)
    settings.read(unit)
    _, name, *arguments = shlex.split(settings["Service"]["ExecStart"])
    command, _, _ = make_app().parse_args([name, *arguments], exit_on_error=False)
    assert (command.__name__, settings["Service"]["Restart"]) == (f"{name}_command", "always")


def test_redis_over_tls_with_a_password(site, cli):
    authority, port, folder = trustme.CA(), free_port(), cli.folder
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "redis.pem")
    files = ("--tls-cert-file", f"{folder}/redis.pem", "--tls-key-file", f"{folder}/redis.pem")
    site.fallback = tree(5)
    with RedisServer(
        "--tls-port", str(port), "--bind", "127.0.0.1", "--tls-auth-clients", "no", *files
    ) as redis:
        redis.client.config_set("requirepass", "p@ss/word")
        url = f"rediss://:p%40ss%2Fword@127.0.0.1:{port}?ssl_ca_certs={folder}/ca.pem"
        refusals = {
            url.partition("?")[0]: "certificate verify failed",
            url.replace("127.0.0.1", "localhost"): "Hostname mismatch",
            url.replace("word", "wrong"): "refused the login",
        }
        for wrong, words in refusals.items():
            (line,) = cli.run("status", "--redis", wrong, status=1).stderr.splitlines()
            assert words in line and "p%40ss" not in line
        cli.env["CRAWLER_REDIS_URL"] = url
        cli.run("enqueue", site.url("/0"), "--min-delay-seconds", 0)
        cli.start("workers.WorkerSettings", module="arq")
        cli.run("sink", "-o", "out", "--until-done")
    assert len(lines(folder / "out/default/pages.jsonl")) == 5


def test_a_redis_that_could_lose_pages(cluster, redis_server):
    redis_server.client.config_set("appendonly", "no")
    assert "append-only file off" in cluster.run("enqueue", "localhost").stderr
    redis_server.client.set("crawler:_format", 99)
    assert "upgrade Tiptoe" in cluster.run("status", status=1).stderr
    redis_server.client.config_set("maxmemory-policy", "allkeys-lru")
    assert "noeviction" in cluster.run("worker", status=1).stderr
