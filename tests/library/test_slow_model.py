"""Crawls whose model is slow, away for a while, or asked through a worker that is stopped."""

import threading
import time

import pytest

from crawler import extraction
from tests.support.model_server import MODEL, ModelServer, failure
from tests.support.processes import lines, wait_until
from tests.support.site import tree

ASKING = {"extract_model": MODEL, "extract_prompt": "The price"}
ANSWER = '{"price": 3}'


@pytest.fixture
def model(monkeypatch):
    with ModelServer(lambda question: ANSWER) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


async def test_a_model_that_answers_one_at_a_time_loses_no_extraction(site, crawl, model, monkeypatch):
    """The last of 16 questions waits longer than the time-out, as with 12 s an answer and 120 s."""
    one_at_a_time = threading.Lock()

    def answer(question):
        with one_at_a_time:
            monkeypatch.setattr(extraction, "TIMEOUT_SECONDS", 2)  # once the client has been imported
            time.sleep(0.2)
        return ANSWER

    site.fallback, model.answer = tree(21, fanout=20), answer
    crawled = await crawl(site.url("/0"), **ASKING)
    assert [page["extracted"] for page in crawled.page_lines] == [{"price": 3}] * 21
    assert len(model.questions) == 21


async def test_extract_concurrency_limits_the_questions_at_once(site, crawl, model):
    places, crowded = threading.Semaphore(2), []

    def answer(question):
        crowded.append(not places.acquire(blocking=False))
        time.sleep(0.1)
        places.release()
        return ANSWER

    site.fallback, model.answer = tree(9), answer
    await crawl(site.url("/0"), extract_concurrency=2, **ASKING)
    assert crowded == [False] * 9


async def test_retry_failed_finds_the_pages_that_the_model_did_not_answer_for(site, crawl, model):
    site.fallback = tree(6)
    model.replies += [failure(429, "No credit", code="insufficient_quota")] * 3
    crawled = await crawl(site.url("/0"), **ASKING)
    assert list(crawled.outcomes.values()) == ["extraction_failed"] * 3 and len(crawled.pages) == 3
    crawled = await crawl(site.url("/0"), retry_failed=True, **ASKING)
    assert [page["extracted"] for page in crawled.page_lines] == [{"price": 3}] * 6


async def test_a_crawl_whose_model_goes_down_is_incomplete_and_the_same_call_finishes_it(site, crawl, model):
    site.fallback = tree(11)
    await crawl(site.url("/0"), max_pages=1, **ASKING)
    model.replies += [failure(401, "The key has expired")] * 10
    assert (
        "key has expired" in (await crawl(site.url("/0"), max_pages=100, **ASKING)).status.incomplete_reason
    )
    assert len((await crawl(site.url("/0"), **ASKING)).pages) == 11


async def test_keep_unextracted_stores_such_a_page(site, crawl, model):
    site.fallback = tree(1)
    model.replies.append(failure(401, "Wrong key"))
    (page,) = (await crawl(site.url("/0"), keep_unextracted=True, **ASKING)).page_lines
    assert page["extracted"] is None and "Wrong key" in page["extraction_error"]


def test_stopping_a_worker_loses_neither_its_own_extractions_nor_those_of_others(site, cluster, model):
    release = threading.Event()
    site.fallback, model.answer = tree(1), lambda question: release.wait() and ANSWER
    flags = "--min-delay-seconds=0", "--render=http", f"--extract-model={MODEL}", "--extract-prompt=Price"
    stopped = cluster.start("worker", env=model.env)
    cluster.run("enqueue", site.url("/0"), "--crawl=own", *flags)
    wait_until(lambda: len(model.questions) == 1)
    without_model = cluster.start(site.url("/0"), module="tests.library.scrape_without_model")
    wait_until(lambda: len(model.questions) == 2)
    stopped.terminate()
    assert stopped.wait() == 0
    release.set()
    cluster.start("worker", env=model.env)
    cluster.run("sink", "-o", "out", "--until-done")
    assert without_model.wait() == 0
    for path in (cluster.folder / "out" / "own" / "pages.jsonl", without_model.log):
        assert [page["extracted"] for page in lines(path)] == [{"price": 3}]
