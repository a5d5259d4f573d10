"""Keys and credits, on real processes."""

import json

from crawler.frontier import keys
from crawler.frontier.accounts import Accounts
from crawler.frontier.connection import RedisClient
from tests.api.servers import OPEN, Api, refusal, serve, stop
from tests.support.processes import wait_until
from tests.support.site import address, hang, html, in_turn, slow, tree


async def test_credits_are_exact_across_crawls_workers_and_a_crash(site, cluster, redis_server):
    cluster.env["CRAWLER_LEASE_SECONDS"] = "3"
    workers = [cluster.start("worker") for _ in range(3)]
    server = serve(cluster, *OPEN, "--max-concurrent-per-domain", 8)
    async with RedisClient(redis_server.url) as redis:
        accounts = Accounts(redis)
        (key, account), (other_key, _) = await accounts.create(credits=7), await accounts.create()
        api, other = Api(server.url, key), Api(server.url, other_key)
        wait_until(lambda: api.ok("GET", "/health")["workers"] == 3)

        site.fallback = slow(0.3, tree(12))
        crawls = [api.start(site.url("/0", address(number))) for number in range(2)]
        wait_until(lambda: redis_server.client.hget(keys.of(crawls[0], "stats"), "stop_reason"))
        assert api.status(crawls[0])["status"] == "running"  # until its results can be read
        cluster.start("sink", "-o", "out")
        ended = [api.wait(each, "out_of_credits") for each in crawls]
        assert sum(len(api.results(each)) for each in crawls) == len(site.paths()) == 7
        assert sum(each["creditsSpent"] for each in ended) == 7
        job = api.ok("GET", f"/v2/crawl/{crawls[0]}")
        assert (job["status"], len(job["data"])) == ("failed", ended[0]["counters"]["pages"])
        for path in ("/v1/scrape", "/v1/map", "/crawl"):
            assert refusal(api.post(path, json={"url": site.url("/0")})) == (402, "out_of_credits")

        content = api.results(crawls[0])[0]["contentUrl"]
        for method, path in [
            *(("GET", f"/crawl/{crawls[0]}{tail}") for tail in ("", "/pages", "/results", "/changes")),
            *(("GET", f"/crawl/{crawls[0]}/{tail}") for tail in ("download", "why?url=a.test", "search?q=a")),
            *(("GET", f"/crawl/{crawls[0]}/{tail}") for tail in ("entries", "summary", "excerpts?q=a")),
            *(("GET", f"/crawl/{crawls[0]}/{tail}?url=a.test") for tail in ("entry", "explanation")),
            *(("GET", f"/crawl/{crawls[0]}/{tail}") for tail in ("waiting", "skipped?rule=scope")),
            ("DELETE", f"/crawl/{crawls[0]}?remove=true"),
            *(("POST", f"/crawl/{crawls[0]}/{action}") for action in ("pause", "resume", "refresh")),
            *((each, f"{v}/crawl/{crawls[0]}") for each in ("GET", "DELETE") for v in ("", "/v1", "/v2")),
            *(("GET", each) for each in (content, f"{content}/preview", f"/v2/crawl/{crawls[0]}/errors")),
        ]:
            assert refusal(other.request(method, path)) == (404, "not_found")
        assert other.ok("GET", "/crawls")["crawls"] == []

        site.fallback = tree(12)
        await accounts.add_credits(key, 20)
        assert [api.wait(each)["creditsSpent"] for each in crawls] == [12, 12]
        api.ok("POST", "/v1/scrape", url=site.url("/0"))
        assert api.post("/v1/scrape", json={"url": site.url("/gone")}).status_code == 424
        assert len(api.ok("POST", "/v1/map", url=site.url("/0"), filterByPath=False)["links"]) == 12
        assert api.ok("GET", "/overview")["credits"] == 2
        assert api.ok("GET", "/v2/team/credit-usage")["data"] == {"remainingCredits": 2}

        site["/crash"] = in_turn(hang, html())
        crashed = api.start(site.url("/crash"))
        wait_until(lambda: "/crash" in site.paths())
        for worker in workers:
            worker.kill()
        cluster.start("worker")
        assert api.wait(crashed)["creditsSpent"] == 1
        assert redis_server.client.hmget(keys.account(account.id), "credits", "reserved") == [b"1", b"0"]
    stop(server)


def test_a_folders_keys_and_crawls_outlast_its_server(site, cli):
    site.fallback = slow(0.01, tree(5000))
    created = cli.run("keys", "create", "-o", "out", "--credits", 3, "--name", "search team")
    [key] = created.stdout.splitlines()
    server = serve(cli, *OPEN, "--workers", 1)
    assert refusal(server.get("/crawls")) == (401, "unauthorized")
    api = Api(server.url, key)
    api.ok("POST", "/v1/scrape", url=site.url("/0"), headers={"X-Token": "scrape-secret"})
    crawl_id = api.start(site.url("/0"))
    api.wait(crawl_id, "out_of_credits")
    before = api.results(crawl_id)
    stop(server)
    saved = b"".join(path.read_bytes() for path in (cli.folder / "out").rglob("*") if path.is_file())
    assert key.encode() not in saved and b"scrape-secret" not in saved

    cli.run("keys", "add-credits", key, 5000, "-o", "out")
    server = serve(cli, *OPEN, "--workers", 1)
    api = Api(server.url, key)
    wait_until(lambda: api.status(crawl_id)["counters"]["pages"] > 2)
    assert api.ok("GET", f"/crawl/{crawl_id}/results?limit=2")["results"] == before

    [listed] = json.loads(cli.run("keys", "list", "--json", "-o", "out").stdout)
    assert listed["name"] == "search team" and listed["id"] in created.stderr
    cli.run("keys", "revoke", listed["id"], "-o", "out")
    assert cli.status(crawl_id, "-o", "out")["status"] == "cancelled"
    assert refusal(api.get("/crawls")) == refusal(server.get("/crawls")) == (401, "unauthorized")
    stop(server)
