"""Sites that go down, and how the crawl then ends."""

import pytest

from tests.support.processes import lines
from tests.support.site import Reply, address, answer, hang, hang_up, html, status, tree

CHALLENGE = Reply("<title>Just a moment...</title>", 403, {"cf-mitigated": "challenge"})
NOTICE = Reply("<title>Shore Shop</title><h1>Down for maintenance</h1>")
FAST = {"backoff_base_seconds": 0.01, "backoff_max_seconds": 0.02}
FLAGS = "--min-delay-seconds=0", "--backoff-base-seconds=0.01", "--render=http"


class Outage:
    """A route that turns into `failure` after `pages` requests, until `end` is called."""

    def __init__(self, route, failure, pages=12):
        self._route, self._failure, self._left = route, failure, pages

    async def __call__(self, hit):
        self._left -= 1
        return await answer(self._route if self._left >= 0 else self._failure, hit)

    def end(self):
        self._left = float("inf")


@pytest.mark.parametrize("fanout", [10, 1], ids=["tree", "chain"])
@pytest.mark.parametrize(
    "failure",
    [hang_up, hang, status(500), status(503), status(429), status(403), CHALLENGE, NOTICE],
    ids=["reset", "hang", "500", "503", "429", "403", "challenge", "notice"],
)
async def test_a_site_that_goes_down_leaves_the_crawl_incomplete_until_it_is_run_again(
    site, crawl, failure, fanout
):
    site["/robots.txt"] = status(404)
    site.fallback = outage = Outage(tree(24, fanout), failure)
    first = (await crawl(site.url("/0"), timeout_seconds=0.15 if failure is hang else 15, **FAST)).status
    assert (first.incomplete, first.stop_reason) == (True, "incomplete")
    assert site.url("") in first.incomplete_reason

    outage.end()
    second = (await crawl(site.url("/0"), timeout_seconds=15, **FAST)).status
    assert (second.pages, second.discarded, second.incomplete, second.stop_reason) == (
        24,
        0,
        False,
        "finished",
    )


async def test_a_retry_after_that_is_too_long_leaves_it_incomplete(site, crawl):
    site.fallback = Outage(tree(40), status(429, Retry_After="7200"))
    assert "Retry-After of 7200 s" in (await crawl(site.url("/0"))).status.incomplete_reason


async def test_sections_that_fail_while_the_home_page_answers_leave_it_incomplete(site, crawl):
    site["/"], site["/robots.txt"], site.fallback = html("/a", "/b", "/c"), status(404), status(500)
    assert (await crawl(site.url(), **FAST)).status.incomplete


async def test_stray_failures_and_hosts_that_never_answered_do_not(site, crawl):
    site.fallback = tree(8)
    site["/3"], site["/4"], site["/5"] = hang_up, status(500), status(403)
    for number in range(10):
        site[address(number), "/robots.txt"] = hang_up
    dead = [site.url("/0", address(number)) for number in range(10)]
    ended = (await crawl(site.url("/0"), *dead, **FAST)).status
    assert (ended.pages, ended.discarded, ended.stop_reason) == (5, 13, "finished")


async def test_one_small_site_that_goes_down_in_a_broad_crawl_does_not(site, crawl):
    site.fallback = tree(5)
    site.routes = {(address(0), f"/{number}"): hang_up for number in range(1, 5)}
    site[address(0), "/0"] = Outage(tree(5), hang_up, pages=1)
    ended = (await crawl(*(site.url("/0", address(number)) for number in range(30)), **FAST)).status
    assert (ended.pages, ended.discarded, ended.incomplete) == (146, 4, False)


def test_the_command_exits_3_and_the_same_command_finishes(site, cli):
    site.fallback = outage = Outage(tree(400), hang_up)
    command = "crawl", site.url("/0"), *FLAGS, "--backoff-max-seconds=0.02", "--workers=1"
    summary = cli.run(*command, status=3).stderr
    assert "it is incomplete" in summary and "every URL" not in summary
    assert cli.status("-o", "crawl-output")["incomplete"] is True
    assert cli.run("stats").stdout.startswith("incomplete: much of a site")

    outage.end()
    assert "every URL in scope was crawled" in cli.run(*command).stderr
    assert len(lines(cli.folder / "crawl-output/pages.jsonl")) == 400
    assert "incomplete" not in cli.run("stats").stdout


def test_a_cluster_probes_for_longer_and_enqueue_again_finishes(site, cluster):
    site.fallback = outage = Outage(tree(40), hang_up)
    enqueue = "enqueue", site.url("/0"), *FLAGS, "--backoff-max-seconds=0.01"
    cluster.run(*enqueue)
    cluster.start("worker")
    assert "default is incomplete" in cluster.run("sink", "-o", "out", "--until-done", status=3).stderr
    assert len(site.hits) > 180
    outage.end()
    cluster.run(*enqueue)
    cluster.run("sink", "-o", "out", "--until-done")
    assert len(lines(cluster.folder / "out/default/pages.jsonl")) == 40


async def test_a_redirects_retry_after_is_obeyed_on_its_own_site_and_on_another(site, crawl):
    site["/here"] = status(302, Location="/page", Retry_After="1")
    site["/away"] = status(302, Location=site.url("/page", address(2)), Retry_After="1")
    site["/page"] = html()
    await crawl(site.url("/here", address(0)), site.url("/away", address(1)), allow_private_addresses=True)
    at = {(hit.address, hit.path): hit.at for hit in site.hits}
    assert at[address(0), "/page"] - at[address(0), "/here"] >= 0.9
    assert at[address(2), "/page"] - at[address(1), "/away"] >= 0.9


async def test_a_part_of_a_page_and_no_content_are_not_pages(site, crawl):
    site["/"], site["/empty"] = html("/part", "/empty"), Reply(status=204)
    site["/part"] = Reply("<title>Half", 206, {"Content-Range": "bytes 0-10/500"})
    assert (await crawl(site.url())).outcomes == {"/part": "http_error", "/empty": "http_error"}
