"""Output is never destroyed: a folder that does not match its Redis is refused, and left as it is."""

import contextlib
import json
import shutil

import pytest

from tests.faults import audit
from tests.faults.rig import QUICK, assert_exits, assert_running, private_redis
from tests.support.processes import wait_until


def assert_refused(process, folder, before, words):
    said = [line for line in assert_exits(process, 1).splitlines() if not line.startswith("running:")]
    assert len(said) == 1 and said[0].startswith("crawler: ") and words in said[0], said
    assert audit.contents(folder) == before


class Subject:
    """`crawl` with its private Redis, or `sink` in a cluster. The test sets how far the crawl gets."""

    def __init__(self, command, rig, web):
        self.command, self._rig, self._web, self.out = command, rig, web, rig.out
        web.allowance = 0
        web.answer_in_order()
        if command == "sink":
            rig.start("worker")
            rig.run("enqueue", *web.seeds, *QUICK)

    def start(self, folder="out"):
        if self.command == "sink":
            return self._rig.start("sink", "-o", folder, "--until-done")
        arguments = ("crawl", *self._web.seeds, "-o", f"{folder}/default", "--workers", 1, *QUICK)
        return self._rig.start(*arguments, env={"CRAWLER_REDIS_URL": ""})

    def client(self):
        return self._rig.client if self.command == "sink" else private_redis(self.out)

    def write(self, more):
        """Let the crawl go on a little, and wait until the folder is still again."""
        self._web.allowance += more

        def acknowledged():
            with contextlib.suppress(FileNotFoundError):
                return json.loads((self.out / "checkpoint.json").read_text())["acknowledged"]["records"]

        wait_until(lambda: acknowledged() == self._web.allowance)

    def assert_refused_live_and_at_start(self, process, words):
        before = audit.contents(self.out)
        self._web.allowance += 10
        assert_refused(process, self.out, before, words)
        assert_refused(self.start(), self.out, before, words)


@pytest.fixture(params=["crawl", "sink"])
def subject(request, rig, web):
    return Subject(request.param, rig, web)


def test_changed_files_and_a_flushed_redis(subject, web):
    pages, away = subject.out / "pages.jsonl", subject.out / "mine.jsonl"

    process = subject.start()
    subject.write(20)
    original = pages.read_bytes()
    with pages.open("r+b") as file:  # in place and at the same length, which is the hardest to notice
        file.write(original.replace(b"First", b"Worst", 1))
    subject.assert_refused_live_and_at_start(process, "pages.jsonl was edited")
    pages.write_bytes(original)

    process = subject.start()
    subject.write(10)
    pages.rename(away)
    subject.assert_refused_live_and_at_start(process, "pages.jsonl was moved or deleted")
    away.rename(pages)

    process = subject.start()
    subject.write(10)
    audit.assert_valid(subject.out)
    before = audit.contents(subject.out)
    subject.client().flushall()
    assert_refused(process, subject.out, before, "Redis")
    assert_refused(subject.start(), subject.out, before, "Redis")


def test_one_writer_and_one_crawl_to_a_folder(rig, web):
    web.allowance = 20
    shared = ("crawl", *web.seeds, "-o", "mine", "--workers", 1, *QUICK)
    first, mine = rig.start(*shared), rig.folder / "mine"
    wait_until(lambda: len(web.served) == 20)
    name = json.loads((mine / "checkpoint.json").read_text())["name"]
    assert "another crawl is running" in rig.run(*shared, "--max-pages", 21, status=1).stderr
    assert json.loads(rig.client.get(f"crawler:{name}:options"))["max_pages"] is None
    web.allowance = 1000
    assert "waiting" not in assert_exits(first)
    audit.assert_whole(mine, web)

    shutil.copytree(mine, rig.out)
    before = audit.contents(rig.out)
    rig.run("enqueue", *web.seeds)
    private = rig.start("crawl", *web.seeds, "-o", rig.out, env={"CRAWLER_REDIS_URL": ""})
    assert_refused(rig.sink("--until-done"), rig.out, before, "holds another crawl")
    assert_refused(private, rig.out, before, "whose Redis data is not in it")
    other_seeds = rig.start("crawl", web.origins[0] + "/1", "-o", "mine")
    assert_refused(other_seeds, mine, before, "holds a crawl of other seeds")


def test_a_second_writer_is_refused(subject, web):
    first = subject.start()
    subject.write(20)
    assert_refused(subject.start(), subject.out, audit.contents(subject.out), f"another {subject.command} is")
    if subject.command == "sink":
        assert_refused(
            subject.start("elsewhere"), subject.out, audit.contents(subject.out), "different folder"
        )
    assert_running(first)
    web.allowance = 1000
    assert_exits(first)
    audit.assert_whole(subject.out, web)
