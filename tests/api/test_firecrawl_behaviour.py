"""Which pages Firecrawl's calls give, through its official clients."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from firecrawl import Firecrawl, V1FirecrawlApp

from tests.support.site import Reply, hang, html, redirect, tree

pytestmark = pytest.mark.filterwarnings("ignore:The `dict` method is deprecated")  # in the v1 client
OTHER = "127.1.0.1"


@pytest.fixture
def client(api):
    return Firecrawl(api_key="unused", api_url=api.url)


def crawled(client, url, **options):
    job = client.crawl(url, poll_interval=0.05, sitemap="skip", **options)
    return sorted(page.metadata.url for page in job.data)


def test_the_v1_client_crawls_and_scrapes_a_batch(api, site):
    client = V1FirecrawlApp(api_key="unused", api_url=api.url)
    site.fallback = tree(110)
    job = client.crawl_url(site.url("/0"), poll_interval=0.05)
    assert (job.success, job.status, len(job.data)) == (True, "completed", 110)
    batch = client.async_batch_scrape_urls([site.url("/1")])
    api.wait(batch.id)
    assert client.check_batch_scrape_status(batch.id).success and client.check_crawl_status(batch.id).success
    assert client.get_credit_usage().data.remaining_credits == 10**12


def test_external_links_are_followed_for_one_hop(api, client, site):
    site["/docs/"] = html("a", "/blog", site.url("/one", OTHER), site.url("/moved", OTHER))
    site["/docs/a"], site["/blog"], site["/two"] = html(site.url("/deep", OTHER)), html(), html()
    site["/one"] = site["/deep"] = site["/here"] = html("/two", site.url("/two", "127.1.0.2"))
    site["/moved"] = redirect(site.url("/here", "127.1.0.2"))
    own = [site.url("/docs/"), site.url("/docs/a")]
    external = [site.url("/deep", OTHER), site.url("/one", OTHER), site.url("/here", "127.1.0.2")]
    assert crawled(client, site.url("/docs/"), allow_external_links=True) == own + external
    for limit, expected in ((None, 10_000), (20_000, 20_000)):
        crawl_id = api.start(site.url("/two"), "/v1/crawl", allowExternalLinks=True, limit=limit)
        assert api.wait(crawl_id)["options"]["maxPages"] == expected


@pytest.mark.parametrize(
    ("seed", "host", "landing", "section"),
    [
        ("/manual", OTHER, "/en/latest/", "/en/latest/"),
        ("/manual", OTHER, "/manual/intro", "/manual/"),
        ("/docs/intro", "127.0.0.1", "/docs/intro/", "/docs/intro/"),
        ("/old", "127.0.0.1", "/new/index.html", "/new/"),
    ],
)
def test_a_redirected_seed_gives_its_section(client, site, seed, host, landing, section):
    site.fallback = html()
    site["127.0.0.1", seed] = redirect(site.url(landing, host))
    site[host, landing] = html(f"{section}a", f"{section}b/c.html", "/blog", f"{section[:-1]}-old/a")
    site[f"{section}a"] = redirect(f"{section}b/d/")
    expected = [landing, f"{section}b/c.html", f"{section}b/d/"]
    assert crawled(client, site.url(seed)) == sorted(site.url(path, host) for path in expected)


def test_a_crawl_with_nothing_under_its_path_says_what_to_do(client, site):
    site["/docs/intro"] = html("/docs/install")
    assert "crawlEntireDomain" in client.crawl(site.url("/docs/intro"), poll_interval=0.05).warning


def test_a_batch_has_a_document_for_each_url_as_it_was_sent(api, client, site):
    site.fallback = html(text="The same everywhere", distinct=False)
    site["/one"] = site["/two"] = redirect("/third")
    site["/gone"] = Reply(status=404)
    paths = ["/one", "/two", "/third", "/third/", "/copy", "/copy#part", "/copy?utm_source=x", ""]
    urls, gone = [site.url(path) for path in paths], site.url("/gone#x")
    api.wait(batch_id := client.start_batch_scrape([*urls, gone]).id)
    job = client.get_batch_scrape_status(batch_id)
    assert sorted(page.metadata.source_url for page in job.data) == sorted(urls)
    assert [page.metadata.url for page in job.data].count(site.url("/third")) == 3
    assert [error.url for error in client.get_batch_scrape_errors(batch_id).errors] == [gone]
    assert client.scrape(urls[-2]).metadata.source_url == urls[-2]


def test_a_map_keeps_under_its_path(client, site):
    site.fallback = html("/docs/a", "/blog")
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in ("/docs/b", "/shop"))
    site["/sitemap.xml"] = Reply(f"<urlset>{entries}</urlset>", content_type="application/xml")
    expected = [site.url(path) for path in ("/docs/", "/docs/a", "/docs/b")]
    assert sorted(link.url for link in client.map(site.url("/docs/")).links) == expected
    assert sorted(client.v1.map_url(site.url("/docs/")).links) == expected


def test_skip(api, site):
    site.fallback = tree(7)
    api.wait(crawl_id := api.start(site.url("/0"), "/v1/crawl"))
    path = f"/v2/crawl/{crawl_id}"
    pages = api.ok("GET", path)["data"]
    middle = api.ok("GET", f"{path}?skip=2&limit=3")
    assert (middle["data"], api.ok("GET", middle["next"])["data"]) == (pages[2:5], pages[5:])
    for skip in (7, 100):
        past = api.ok("GET", f"{path}?skip={skip}")
        assert past["data"] == [] and "next" not in past


def test_credits_and_active_crawls(client, site):
    site["/"] = hang
    assert client.get_credit_usage().remaining_credits == 10**12
    crawl, batch = client.start_crawl(site.url()), client.start_batch_scrape([site.url()])
    active = {each.id: each.url for each in client.get_active_crawls().crawls}
    assert active[crawl.id] == site.url() and batch.id not in active
    assert client.cancel_crawl(crawl.id) and client.cancel_batch_scrape(batch.id)
    assert crawl.id not in [each.id for each in client.get_active_crawls().crawls]


RICH = Reply(
    '<meta name="keywords" content="sea, moon"><meta name="twitter:card" content="summary">'
    '<meta property="og:type" content="article"><link rel="alternate" hreflang="de" href="/de"><p>Tides</p>'
)


def test_metadata_is_flat(api, site):
    site["/"] = RICH
    metadata = api.ok("POST", "/v2/scrape", url=site.url())["data"]["metadata"]
    assert {type(value) for value in metadata.values()} == {str, int}
    assert metadata["keywords"] == "sea, moon"


@pytest.mark.parametrize("mode", ["scrape", "crawl"])
def test_langchains_loader(api, site, mode):
    loaders = pytest.importorskip("langchain_community.document_loaders")
    site["/"] = RICH
    [page] = loaders.FireCrawlLoader(site.url(), api_key="unused", api_url=api.url, mode=mode).load()
    assert page.page_content.strip() == "Tides"
    assert {type(value) for value in dict(page.metadata).values()} <= {str, int, type(None)}


@pytest.mark.skipif("FIRECRAWL_JS" not in os.environ, reason="set it to the npm client's folder")
def test_the_npm_client(api, site):
    site.fallback = tree(110)
    script = Path(__file__).with_name("npm_client.cjs")
    done = subprocess.run(
        ["node", script, api.url, site.url("/0")], capture_output=True, text=True, timeout=90
    )
    assert done.returncode == 0, done.stderr
    each = {"title": "0", "crawled": 110, "checked": 110, "batch": 1, "mapped": 1}
    assert json.loads(done.stdout) == {"v1": each, "v2": each | {"credits": 10**12, "isListed": True}}
