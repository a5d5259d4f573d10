"""A crawl whose site goes down, in both dialects."""

from tests.support.processes import wait_until
from tests.support.site import in_turn, status, tree


def test_a_crawl_that_lost_its_site_says_so_and_resume_finishes_it(api, site):
    site["/0"], site.fallback = in_turn(tree(9), status(403)), status(403)
    crawl_id = api.start(site.url("/0"))
    ended = api.wait(crawl_id)
    assert (ended["incomplete"], ended["stopReason"]) == (True, "incomplete")
    job = api.ok("GET", f"/v1/crawl/{crawl_id}")
    assert (job["status"], len(job["data"])) == ("failed", 1)
    assert "incomplete" in job["error"]

    site.fallback = tree(9)
    api.ok("POST", f"/crawl/{crawl_id}/resume")
    wait_until(lambda: api.status(crawl_id)["stopReason"] == "finished")
    ended = api.status(crawl_id)
    assert (ended["incomplete"], ended["error"], ended["counters"]["pages"]) == (False, None, 9)
