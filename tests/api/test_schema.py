"""Requests generated from the OpenAPI document. No worker runs, so no URL is fetched or resolved."""

import os
import subprocess
import sys

from tests.api.servers import serve, stop

EXAMPLES = os.environ.get("CRAWLER_FUZZ_EXAMPLES", "5")
# Random text is seldom a URL, and the rest of such a body would never be looked at.
HOOKS = """
import schemathesis

@schemathesis.hook
def map_body(context, body):
    if isinstance(body, dict) and len(body) % 4:
        body |= {"urls": ["http://127.0.0.1/"]} if "urls" in body else {"url": "http://127.0.0.1/a"}
    return body
"""


def test_schemathesis_finds_no_server_error(cluster):
    api = serve(cluster, "--max-wait-seconds", 0.01)
    crawl_id = api.start("http://127.0.0.1/")  # so that requests get past "there is no such crawl"
    (cluster.folder / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{crawl_id}"\n')
    (cluster.folder / "hooks.py").write_text(HOOKS)
    cluster.env["SCHEMATHESIS_HOOKS"] = "hooks.py"
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    flags = f"--checks {checks} --phases examples,fuzzing --mode all -n {EXAMPLES} --generation-deterministic"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json", *flags.split()]
    done = subprocess.run(command, cwd=cluster.folder, env=cluster.env, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0 and " passed" in done.stdout
    assert api.ok("GET", "/health")["workers"] == 0
    stop(api)
