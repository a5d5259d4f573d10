"""A folder's private Redis: copies of the folder, and other versions of the server.

CRAWLER_TEST_NEWER_REDIS names a folder that has a redis-server of version 7.4 or later.
"""

import fcntl
import os
import shutil

import pytest

from crawler.errors import UsageError
from crawler.output import disk
from crawler.plugins.importing import import_plugin
from tests.support.processes import lines, wait_until
from tests.support.site import tree

NEWER = os.environ.get("CRAWLER_TEST_NEWER_REDIS")
FLAGS = "--workers=1", "--render=http"


def test_a_command_for_a_copy_of_a_running_folder_leaves_the_original_alone(site, cli, tmp_path):
    site.fallback = tree(1000)
    cli.start("crawl", site.url("/0"), "-o", "out", *FLAGS)
    wait_until(site.paths)
    cli.run("pause", "-o", "out")
    short_lived = shutil.ignore_patterns("*.draft", "temp-*")  # these may go while the copy is made
    shutil.copytree(tmp_path / "out", tmp_path / "copy", ignore=short_lived)
    cli.run("cancel", "-o", "copy")
    assert [cli.status("-o", folder)["status"] for folder in ("out", "copy")] == ["paused", "cancelled"]


@pytest.mark.skipif(not NEWER, reason="needs CRAWLER_TEST_NEWER_REDIS")
def test_a_newer_redis_starts_under_any_locale_and_its_folder_resumes_under_ours(site, cli, tmp_path):
    site.fallback = tree(30)
    command = "crawl", site.url("/0"), "-o", "out", "--min-delay-seconds=0", *FLAGS
    newer = {"PATH": f"{NEWER}:{os.environ['PATH']}", "LC_ALL": "xx_XX.UTF-8"}
    cli.run(*command, "--max-pages=10", env=newer)
    cli.run(*command, "--max-pages=100")
    assert len(lines(tmp_path / "out" / "pages.jsonl")) == len(site.paths()) == 30


@pytest.mark.parametrize("supported", [True, False])
def test_a_write_asks_for_a_full_sync_where_there_is_one(tmp_path, monkeypatch, supported):
    calls = []

    def control(descriptor, command):
        calls.append(command)
        if not supported:
            raise OSError("not on this file system")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    disk.append(tmp_path / "file", [b"line"])
    assert calls == ([51] if supported else [51, "fsync"])


def test_a_plugin_that_exits_as_it_is_imported_is_an_error_and_ends_no_process(tmp_path, monkeypatch):
    (tmp_path / "leaving.py").write_text("raise SystemExit('no licence')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UsageError, match="SystemExit: no licence"):
        import_plugin("leaving:Filter")
