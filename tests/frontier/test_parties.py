"""Workers are shared by API key, however many crawls of different sites each key has."""

from collections import Counter

from crawler.frontier import keys
from crawler.model.leases import Demand, Share
from crawler.model.options import Options
from crawler.model.reports import DomainHealth
from crawler.seeds.making import make_seed
from tests.support.driver import QUICK, retry

RIVALS = 24  # more than a claim reads from the list of all crawls


async def start_rivals(frontier):
    for number in range(RIVALS):
        await frontier.start(f"http://rival{number}.test/", name=f"rival{number}", account="greedy")


async def start_modest(frontier):
    await frontier.start(*(f"http://modest{n}.test/" for n in range(12)), name="modest", account="modest")


async def start_scrape(frontier, name, account):
    options = Options(**QUICK)
    await frontier.admin.configure(name, options, account=account, drainer="transient")
    await frontier.client.add(name, [make_seed(f"http://{name}.test/", options, trusted=False)])
    await frontier.admin.control(name, "seeded")


async def fill(frontier, *batches):
    """Claim as one worker does, whose visits do not end. Returns how many each party then has."""
    running = Counter()
    for wanted in batches:
        shares = tuple(Share(*each) for each in running.items())
        running.update(lease.party for lease in await frontier.claim(wanted, shares=shares))
    return running


async def test_one_crawl_gets_as_much_of_a_worker_as_another_keys_many(frontier):
    await start_rivals(frontier)
    await start_modest(frontier)
    assert await fill(frontier, 1, 1, 1, 8, 5) == {"crawls:greedy": 8, "crawls:modest": 8}


async def test_a_key_that_has_filled_a_worker_gets_only_what_the_other_cannot_use(frontier):
    await start_rivals(frontier)
    await start_modest(frontier)
    leases = await frontier.claim(15, shares=(Share("crawls:greedy", 50),))
    assert Counter(lease.party for lease in leases) == {"crawls:modest": 12, "crawls:greedy": 3}


async def test_a_waiting_scrape_goes_first_but_many_do_not_starve_a_crawl(frontier):
    await start_rivals(frontier)
    for number in range(6):
        await start_scrape(frontier, f"scrape{number}", "hurried")
    assert await fill(frontier, 1) == {"scrapes:hurried": 1}
    assert await fill(frontier, *[1] * 6) == {"scrapes:hurried": 3, "crawls:greedy": 3}


async def test_a_key_whose_requests_hang_leaves_the_last_places_to_others(frontier):
    await start_rivals(frontier)
    demand = Demand(8, 8, 72, shares=(Share("crawls:greedy", 72),), spare=8)
    held_back = await frontier.client.exchange([], demand)
    assert held_back.leases == [] and held_back.wait_seconds > 0
    await start_scrape(frontier, "scrape", "hurried")
    assert [lease.crawl for lease in (await frontier.client.exchange([], demand)).leases] == ["scrape"]


async def test_one_keys_failing_sites_do_not_keep_anothers_from_its_retry(frontier):
    for account in ("greedy", "modest"):
        await frontier.start(f"http://{account}.test/", name=account, account=account)
    for lease in await frontier.claim():
        await frontier.commit([DomainHealth(lease, failed_origin=lease.url.rstrip("/")), *retry(lease)])
    demand = Demand(8, 0, 32, shares=(Share("crawls:greedy", 32, failing=32),))
    assert [lease.crawl for lease in (await frontier.client.exchange([], demand)).leases] == ["modest"]


async def test_crawls_that_were_stored_without_their_party_are_served(frontier):
    await start_rivals(frontier)
    await frontier.redis.delete(keys.PARTIES, keys.ready_of("crawls:greedy"))
    assert await fill(frontier, 16, 16, 16) == {"crawls:greedy": RIVALS}


async def test_a_party_leaves_nothing_behind(frontier):
    await start_modest(frontier)
    await start_scrape(frontier, "scrape", None)
    await frontier.admin.control("modest", "pause")
    await frontier.server.run("delete", crawl="scrape", force=True)
    assert not await frontier.redis.exists(keys.PARTIES) and not await frontier.redis.keys(keys.ready_of("*"))
