"""Ending a crawl as incomplete, for a reason of the caller's."""

from tests.support.driver import page


async def test_an_incomplete_crawl_keeps_its_frontier_and_resumes(frontier):
    await frontier.start("http://a.test/1", "http://a.test/2")
    (lease,) = await frontier.claim(1)
    await frontier.admin.end_incomplete("c", "the login was lost")
    await frontier.commit(page(lease))
    status = await frontier.status()
    assert (status.ended, status.incomplete, status.incomplete_reason) == (True, True, "the login was lost")
    assert (status.pages, status.queued, await frontier.claim()) == (1, 1, [])

    assert await frontier.admin.control("c", "resume") == "running"
    await frontier.commit(page(*await frontier.claim()))
    status = await frontier.status()
    assert (status.pages, status.incomplete, status.stop_reason) == (2, False, "finished")
