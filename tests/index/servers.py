"""Real PostgreSQL and OpenSearch servers, and an embeddings endpoint, all on loopback."""

import contextlib
import itertools
import json
import os
import random
import shutil
import signal
import stat
import subprocess
import tempfile
from pathlib import Path

import httpx
import psycopg

from tests.support.model_server import KEY, ModelServer, Reply, failure
from tests.support.processes import REPO, free_port, wait_until

PASSWORD = "right-4f9a"
_TOOLS = f"{REPO / '.tools/bin'}{os.pathsep}{os.environ['PATH']}"
_NOBODY = 65534
_numbers = itertools.count()


class NotInstalled(Exception):
    pass


def _postgres_programs():
    """The folder of a PostgreSQL that has pgvector."""
    for folder in _TOOLS.split(os.pathsep):
        if Path(folder, "initdb").exists() and Path(folder, "pg_config").exists():
            shared = subprocess.check_output([f"{folder}/pg_config", "--sharedir"], text=True).strip()
            if Path(shared, "extension/vector.control").exists():
                return folder
    raise NotInstalled("PostgreSQL with pgvector is not installed")


def _unprivileged(folder, program):
    """How to start a command. Neither server runs as root, so root starts them as nobody."""
    if os.geteuid():
        return []
    if not all(parent.stat().st_mode & stat.S_IXOTH for parent in Path(program).parents):
        return ["unshare", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}"]  # installed in root's home
    os.chown(folder, _NOBODY, _NOBODY)
    for path in folder.rglob("*"):
        os.chown(path, _NOBODY, _NOBODY)
    return ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]


@contextlib.contextmanager
def _running(command, folder, is_ready, stop_signal, **settings):
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **settings)

    def has_started():
        assert process.poll() is None, (folder / "log").read_text()[-3000:]
        with contextlib.suppress(psycopg.OperationalError, httpx.TransportError):
            return is_ready()

    try:
        wait_until(has_started, 180, "the index's server")
        yield
    finally:
        process.send_signal(stop_signal)
        process.wait()


class Postgres:
    def __init__(self, port):
        self.url = f"postgresql://tiptoe:{PASSWORD}@127.0.0.1:{port}/postgres"

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True, row_factory=psycopg.rows.dict_row) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else True

    def new_index(self):
        return f"{self.url}?table=chunks_{next(_numbers)}"

    def occupy(self, index):
        self.execute(f"CREATE TABLE {index.partition('=')[2]} (mine text)")

    def rows(self, index):
        """Every row, or None if there is no table."""
        try:
            rows = self.execute(f"SELECT * FROM {index.partition('=')[2]} ORDER BY crawl, id")
        except psycopg.errors.UndefinedTable:
            return None
        return [row | {"embedding": json.loads(row.get("embedding", "null"))} for row in rows]


@contextlib.contextmanager
def postgres():
    programs, server = _postgres_programs(), Postgres(port := free_port())
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        (folder := Path(name)).joinpath("password").write_text(PASSWORD)
        as_user = _unprivileged(folder, f"{programs}/postgres")
        setup = ["-D", "data", "-U", "tiptoe", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N"]
        subprocess.run(
            [*as_user, f"{programs}/initdb", *setup], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        command = [
            *as_user,
            f"{programs}/postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            f"-p{port}",
            "-k",
            "",
            "-F",
        ]
        with _running(command, folder, lambda: server.execute("SELECT 1"), signal.SIGQUIT):
            yield server


class OpenSearch:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def request(self, method, url, **body):
        return httpx.request(
            method, url.removeprefix("opensearch+"), json=body or None, trust_env=False, timeout=60
        )

    def new_index(self):
        return f"opensearch+{self.url}/chunks-{next(_numbers)}"

    def occupy(self, index):
        self.request("PUT", index).raise_for_status()

    def rows(self, index):
        """Every row, or None if there is no index."""
        if self.request("POST", f"{index}/_refresh").status_code == 404:
            return None
        rows, query = [], {"size": 5000, "sort": ["crawl", "id"]}
        while hits := self.request("POST", f"{index}/_search", **query).json()["hits"]["hits"]:
            rows += [hit["_source"] for hit in hits]
            query["search_after"] = hits[-1]["sort"]
        return rows


@contextlib.contextmanager
def opensearch():
    if not (program := shutil.which("opensearch", path=_TOOLS)):
        raise NotInstalled("OpenSearch is not installed")
    prefix, server = Path(program).parent.parent, OpenSearch(port := free_port())
    with tempfile.TemporaryDirectory(prefix="opensearch-") as name:
        folder = Path(name)
        home = Path(program).resolve().parent.parent
        # conda-forge leaves this folder out, and the server may not write here.
        (home / "plugins").mkdir(exist_ok=True)
        shutil.copytree(home / "config", folder / "config")
        settings = {
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        with (folder / "config/opensearch.yml").open("w") as file:
            file.writelines(f"{key}: {value}\n" for key, value in settings.items())
        env = os.environ | {"OPENSEARCH_PATH_CONF": str(folder / "config"), "OPENSEARCH_TMPDIR": name}
        env["OPENSEARCH_JAVA_OPTS"] = "-Xms300m -Xmx300m -XX:TieredStopAtLevel=1"
        java_options = folder / "config/jvm.options"
        java_options.write_text(java_options.read_text().replace("file=logs/", f"file={folder}/"))
        if (java := prefix / "lib/jvm").exists():  # as conda-forge installs it
            env["OPENSEARCH_JAVA_HOME"] = str(java)

        def is_ready():
            return server.request("GET", f"{server.url}/_cluster/health?wait_for_status=yellow").is_success

        with _running([*_unprivileged(folder, program), program], folder, is_ready, signal.SIGKILL, env=env):
            yield server


class EmbeddingServer(ModelServer):
    """Gives each text a vector of its own, and lists in `texts` all that it was asked about."""

    def __init__(self):
        super().__init__()
        self.texts = []

    def reply_to(self, path, authorization, question):
        if path != "/v1/embeddings" or authorization != f"Bearer {KEY}":
            return failure(401, f"Incorrect API key provided: {authorization}")
        if self.replies and (reply := self.replies.pop(0)):
            return reply
        self.texts += question["input"]
        data = [
            {"object": "embedding", "index": number, "embedding": vector_of(text)}
            for number, text in enumerate(question["input"])
        ]
        return Reply(200, {"object": "list", "model": question["model"], "data": data[::-1]})


def vector_of(text):
    chance = random.Random(text)
    return [chance.choice((-0.25, 0.25)) for _ in range(16)]
