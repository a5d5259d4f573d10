"""TLS, names, proxies, secrets and the address guard."""

import base64
import contextlib
import gzip
import socket
import ssl

import pytest
import trustme

from crawler.fetch.tls import tls_context
from crawler.output.read.stats import broken_links
from crawler.version import __version__
from tests.support.crawling import crawl_into
from tests.support.network import proxy_to
from tests.support.processes import lines
from tests.support.site import Reply, Site, address, html, plain, redirect, tree
from tests.support.sitemaps import urlset


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """An HTTPS site whose private CA is in ca.pem, and not yet trusted."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "xn--bcher-kva.example.com", "shop.example.com").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name in "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE":
        monkeypatch.delenv(name, raising=False)
    tls_context.cache_clear()
    with Site(context) as site:
        site["/"], site["/a"] = html("/a"), html()
        yield site
    tls_context.cache_clear()


def port_of(site):
    return int(site.url("").rpartition(":")[2])


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
async def test_https_with_a_private_ca_and_an_international_name(
    secure, dns, crawl, tmp_path, monkeypatch, variable
):
    monkeypatch.setenv(variable, str(tmp_path / "ca.pem"))
    dns.names = {"xn--bcher-kva.example.com": "127.0.0.1", "wrong.example.org": "127.0.0.1"}
    port = port_of(secure)
    crawled = await crawl(
        f"https://Bücher.example.com:{port}", f"https://wrong.example.org:{port}/x", max_retries=0
    )
    assert crawled.pages["/a"]["url"] == f"https://xn--bcher-kva.example.com:{port}/a"
    assert {hit.headers["host"] for hit in secure.hits} == {f"xn--bcher-kva.example.com:{port}"}
    assert "not trusted: Hostname mismatch" in crawled.discards["/x"]["reason"]


@pytest.mark.parametrize(
    ("bundle", "reason"), [("", "is not trusted"), ("absent.pem", "certificates from absent.pem")]
)
async def test_an_unverified_site_is_sent_nothing(secure, crawl, monkeypatch, bundle, reason):
    monkeypatch.setenv("SSL_CERT_FILE", bundle)
    ended = (await crawl(secure.url(), max_retries=0)).status
    assert (ended.discards, secure.hits) == ({} if bundle else {"connection_error": 1}, [])
    assert reason in ended.why_no_pages


async def test_ipv6(site, crawl):
    try:
        seed = site.url("/0", "::1")
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    site.fallback = tree(3)
    assert set((await crawl(seed)).pages) == {"/0", "/1", "/2"}
    assert site.hits[0].headers["host"] == seed.split("/")[2]


async def test_slow_names_hold_up_no_other(site, named, dns, crawl):
    site.fallback = html()
    slow = [f"http://slow{number}.test/" for number in range(100)]
    quick = [named(f"quick{number}.test") for number in range(5)]
    crawled = await crawl(*slow, *quick, timeout_seconds=3, max_retries=0)
    assert {page["url"] for page in crawled.page_lines} == set(quick)
    assert {f"slow{number}.test" for number in range(100)} <= set(dns.asked)
    assert set(crawled.status.discards) <= {"timeout", "connection_error"}


async def test_links_to_dead_hosts_are_broken_links(site, crawl):
    with socket.socket() as refusing, socket.create_server((address(1), 0)) as silent:
        refusing.bind((address(0), 0))
        dead = [
            "http://{}:{}/".format(*refusing.getsockname()),
            "https://{}:{}/".format(*silent.getsockname()),
        ]
        dead.append("http://unknown.example.com/")
        site["/"] = html(*dead)
        crawled = await crawl(
            site.url(), scope="any", allow_private_addresses=True, timeout_seconds=1.5, max_retries=0
        )
    assert {link.url: link.pages for link in broken_links(crawled.folder)} == {
        url: [site.url()] for url in dead
    }


async def test_the_guard_covers_every_way_to_another_private_address(site, named, crawl, tmp_path):
    other = site.url("", address(0))
    port = other.rpartition(":")[2]
    links = [f"{other}/link", f"http://0x7f010001:{port}/hex", f"http://[::ffff:{address(0)}]:{port}/mapped"]
    site["/"] = html(*links, named("inside.example.com", "/name"), "/hop")
    site["/hop"], site["/seed-hop"] = redirect(f"{other}/target"), redirect(f"{other}/target")
    site["/robots.txt"], site["/sitemap.xml"] = plain(f"Sitemap: {other}/s.xml"), urlset(f"{other}/listed")
    site["/from-file"] = html()
    (tmp_path / "seeds").write_text(
        f"{named('file.example.com', '/file')}\n{site.url('/from-file', address(1))}"
    )
    crawled = await crawl(
        site.url(), site.url("/seed-hop"), seeds_file=tmp_path / "seeds", scope="any", sitemaps=True
    )
    refused = ["/link", "/hex", "/mapped", "/name", "/hop", "/seed-hop", "/listed", "/file"]
    assert crawled.outcomes == dict.fromkeys(refused, "private_address")
    assert set(crawled.pages) == {"/", "/from-file"}
    assert all(hit.headers["host"].startswith(("127.0.0.1:", f"{address(1)}:")) for hit in site.hits)
    assert any(
        "private_address" in (each["error"] or "") for each in lines(crawled.folder / "sitemaps.jsonl")
    )


async def test_a_proxy_carries_http_and_tunnels_https(site, secure, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site["/"], site["/a"] = html("/a", site.url("/private", address(0))), html()
    password = "Basic " + base64.b64encode(b"me:p@ss").decode()
    with Site() as proxy:
        url = proxy.url("").replace("//", "//me:p%40ss@")
        proxy.fallback = proxy_to(port_of(site), password)
        proxy["shop.example.com:443"] = proxy_to(port_of(secure), password)
        seeds = "http://plain.example.org/", "https://shop.example.com/"
        crawled = await crawl_into(tmp_path / "flag", *seeds, proxy=url, scope="any")
        assert {page["url"] for page in crawled.page_lines} == {
            seed + path for seed in seeds for path in ("", "a")
        }
        assert crawled.outcomes == {"/private": "private_address"}
        assert not any("proxy-authorization" in hit.headers for hit in secure.hits)

        wrong = await crawl_into(
            tmp_path / "wrong", seeds[1], proxy=url.replace("p%40", "secret"), max_retries=0
        )
        assert "(the proxy answered 407)" in wrong.status.incomplete_reason

        proxy.hits.clear()
        for name, value in {"HTTPS_PROXY": url, "http_proxy": url, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        assert len((await crawl_into(tmp_path / "env", *seeds, site.url())).page_lines) == 6
        assert {hit.headers["host"].partition(":")[0] for hit in proxy.hits} == {
            "plain.example.org",
            "shop.example.com",
        }

        monkeypatch.setenv("HTTPS_PROXY", url.replace("http", "ftp"))
        other = await crawl_into(tmp_path / "other", seeds[1], max_retries=0)
        assert "not an http, https or socks5 URL" in other.status.why_no_pages


async def test_user_agents_take_turns_and_carry_the_contact(site, tmp_path):
    site.fallback = tree(5)
    await crawl_into(
        tmp_path / "two", site.url("/0"), user_agents=["A/1", "B/2"], contact="https://example.com/me"
    )
    expected = ["A/1 (+https://example.com/me)"] * 3 + ["B/2 (+https://example.com/me)"] * 3
    assert sorted(hit.headers["user-agent"] for hit in site.hits) == expected
    await crawl_into(tmp_path / "default", site.url("/4"), max_depth=0)
    assert site.hits[-1].headers["user-agent"] == f"TiptoeBot/{__version__}"


def test_secrets_go_to_the_seeds_origins_and_into_no_file(site, cli):
    with Site() as other_port:
        site["/"] = html("/hop", "/set", other_port.url("/port"), site.url("/host", address(0)))
        site["/hop"] = redirect(other_port.url("/landed"), Set_Cookie="hop=SECRET3")
        site["/set"] = Reply("<title>Set</title>", headers={"Set-Cookie": "page=SECRET4"})
        site["/host"] = other_port["/port"] = other_port["/landed"] = html()
        done = cli.run(
            *("crawl", site.url(), "--header", "Authorization: Bearer SECRET1", "--cookie", "id=SECRET2"),
            *(
                "--scope=any",
                "--allow-private-addresses",
                "--min-delay-seconds=0",
                "--format=html",
                "--format=warc",
            ),
            "--workers=1",
        )
    assert len(lines(cli.folder / "crawl-output/pages.jsonl")) == 5
    for hit in site.hits + other_port.hits:
        home = hit.headers["host"] == site.url("").removeprefix("http://")
        assert (hit.headers.get("authorization") == "Bearer SECRET1") == home
        assert ("id=SECRET2" in hit.headers.get("cookie", "")) == home
    assert "SECRET" not in done.stderr
    for file in filter(lambda path: path.is_file(), cli.folder.rglob("*")):
        content = file.read_bytes()
        with contextlib.suppress(OSError):
            content = gzip.decompress(content)
        assert b"SECRET" not in content, file
