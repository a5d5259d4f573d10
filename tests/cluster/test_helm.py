"""The Helm chart and the alert rules. Each container's own command is run, natively, with its paths moved."""

import re
import shutil
import subprocess
import sys

import httpx
import pytest
import yaml

from tests.support.processes import REPO, free_port, wait_until
from tests.support.site import tree

CHART = REPO / "deploy/helm/tiptoe"
ALERTS = CHART / "files/alerts.yml"
EVERYTHING = (
    "image.name=tiptoe:1,monitoring.enabled=true,sink.args={--rotate-bytes,1000000000},"
    "worker.autoscaling.enabled=true,worker.autoscaling.prometheusUrl=http://prometheus:9090"
)


def tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    done = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rendered(values):
    tool("helm", "lint", "--strict", CHART, "--set", values)
    return list(filter(None, yaml.safe_load_all(tool("helm", "template", "news", CHART, "--set", values))))


def test_the_optional_resources():
    resources = {each["kind"]: each["spec"] for each in rendered(EVERYTHING)}
    assert resources["PrometheusRule"] == yaml.safe_load(ALERTS.read_text())
    assert resources["ScaledObject"]["scaleTargetRef"] == {"name": "news-worker"}
    assert resources["ScaledObject"]["triggers"][0]["metadata"]["threshold"] == "20000"
    assert resources["ServiceMonitor"]["selector"]["matchLabels"] == resources["Service"]["selector"]


def test_an_upgrade_stops_the_old_pods_first():
    """Kubernetes would keep them until a new one is ready, which waits for them to stop."""
    deployments = [each["spec"] for each in rendered(EVERYTHING) if each["kind"] == "Deployment"]
    assert [each["strategy"] for each in deployments] == [{"type": "Recreate"}] * 2


def test_the_containers_crawl_together(site, cluster):
    port, site.fallback = free_port(), tree(20)
    resources = rendered(f"image.name=tiptoe:1,api.port={port}")
    pods = [each["spec"]["template"]["spec"] for each in resources if each["kind"] == "Deployment"]
    containers = {each["name"]: each for pod in pods for each in pod["containers"]}
    moved = {"/data": cluster.folder / "data", "0.0.0.0": "127.0.0.1"}

    def start(name):
        words = containers[name]["command"] + (containers[name].get("args") or [])
        cluster.start(*(moved.get(word, word) for word in words[1:]), module=words[0])

    def is_ready():
        _, *arguments = containers["worker"]["readinessProbe"]["exec"]["command"]
        return not subprocess.run([sys.executable, *arguments], env=cluster.env).returncode

    def metrics():
        try:
            return httpx.get(f"http://127.0.0.1:{port}/metrics").text
        except httpx.TransportError:
            return ""

    start("sink")
    start("api")
    for name in ("default", "paused"):
        cluster.run("enqueue", site.url("/0"), "--min-delay-seconds", 0, "--crawl", name)
    cluster.run("pause", "paused")
    assert "\ncrawler_frontier_urls 1.0\n" in wait_until(metrics)
    start("worker")
    wait_until(is_ready)
    pages = cluster.folder / "data/default/pages.jsonl"
    wait_until(lambda: pages.exists() and pages.read_bytes().count(b"\n") == 20)
    assert set(re.findall(r"crawler_\w+", ALERTS.read_text())) <= set(re.findall(r"crawler_\w+", metrics()))


HEALTHY = {
    "crawler_frontier_urls": "500x30",
    'crawler_commits_total{worker="w"}': "0+9x30",
    "crawler_unwritten_bytes": "9000x30",
    "crawler_sinks": "1x30",
    "crawler_redis_memory_bytes": "90x30",
    "crawler_redis_max_memory_bytes": "0x30",
    "crawler_redis_writable": "1x30",
    "crawler_older_processes": "0x30",
}


@pytest.mark.parametrize(
    ("changed", "firing"),
    [
        ({}, None),
        ({'crawler_commits_total{worker="w"}': "9x30", "crawler_frontier_urls": "0x30"}, None),
        ({'crawler_commits_total{worker="w"}': "9x30"}, "TiptoeCrawlsStalled"),
        ({'crawler_commits_total{worker="w"}': "0+9x3"}, "TiptoeCrawlsStalled"),  # the workers have gone
        ({"crawler_sinks": "0x30"}, "TiptoeSinkLagging"),
        ({"crawler_unwritten_bytes": "200000000x30"}, "TiptoeSinkLagging"),
        ({"crawler_redis_max_memory_bytes": "100x30"}, "TiptoeRedisMemoryHigh"),
        ({"crawler_older_processes": "1x30"}, "TiptoeUpgradeUnfinished"),
        ({"crawler_redis_writable": "0x30"}, "TiptoeUnavailable"),
    ],
)
def test_which_alert_fires(tmp_path, changed, firing):
    expected = [{"labels": f'{{alertname="{firing}"}}', "value": 1}] if firing else []
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in (HEALTHY | changed).items()],
        "promql_expr_test": [{"expr": query, "eval_time": "25m", "exp_samples": expected}],
    }
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": [case]}))
    assert "SUCCESS" in tool("promtool", "test", "rules", tmp_path / "test.yml")
