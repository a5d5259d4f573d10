"""A filter that matched nothing is reported, with what was probably meant."""

import crawler
from crawler.model.options import Options
from crawler.visit.idle_filters import FilterWatch
from tests.support.crawling import QUICK, crawl_into
from tests.support.site import html

LINKS = ("/wiki?id=a&do=diff", "/en/blog/one", "/Docs/intro")


async def test_a_crawl_reports_the_filter_that_matched_nothing(site, tmp_path, caplog):
    site["/"] = html(*LINKS)
    crawled = await crawl_into(tmp_path, site.url(), exclude_paths=["**do=**", "/en/**"])
    assert caplog.messages == [
        "`exclude_paths` '**do=**' matched no URL: a path has no query. "
        f"`exclude_urls` 'do=' would match {site.url(LINKS[0])}"
    ]
    assert list(crawled.status.idle_filters) == caplog.messages


def test_the_usual_mistakes_get_their_remedies():
    remedies = {
        ("include_paths", "/en/blog"): "`include_paths` '/en/blog/**' would",
        ("exclude_paths", "/blog/*"): "`exclude_paths` '**/blog/*' would",
        ("exclude_paths", "/en/(blog|news)/.+"): "`exclude_path_patterns` '/en/(blog|news)/.+' would",
        ("exclude_paths", "/docs/**"): "case counts",
        ("exclude_paths", "/shop/(**"): "check its spelling",
        ("exclude_urls", "wiki?id=a"): r"`exclude_urls` 'wiki\?id=a' would",
        ("exclude_urls", "^/en/"): "`exclude_path_patterns` '^/en/' would",
        ("include_path_patterns", "do=diff"): "`include_urls` 'do=diff' would",
    }
    for (option, pattern), remedy in remedies.items():
        watch = FilterWatch(Options.parse({option: [pattern]}))
        watch.try_urls(f"http://example.com{link}" for link in LINKS)
        (finding,) = watch.findings.values()
        assert remedy in finding.message


async def test_the_librarys_iterator_says_so(site, caplog):
    site["/"] = html(*LINKS)
    assert [page.url async for page in crawler.crawl(site.url(), include_paths=["/en/blog"], **QUICK)]
    (message,) = caplog.messages
    assert "`include_paths` '/en/blog/**' would match" in message


async def test_a_filter_that_one_of_several_workers_saw_match_is_not_reported(site, tmp_path):
    site.routes = {f"/{n}": html("/private/x" if n == 17 else "/") for n in range(30)}
    site["/"] = html(*site.routes)
    crawled = await crawl_into(tmp_path, site.url(), exclude_paths=["/private/**", "/no/**"], workers=2)
    assert crawled.status.idle_filters == ("`exclude_paths` '/no/**' matched no URL: check its spelling",)


def test_status_says_so_for_an_enqueued_crawl(site, cluster):
    site["/"] = html(*LINKS)
    cluster.run("enqueue", site.url(), "--min-delay-seconds=0", "--exclude-path=**do=**")
    cluster.start("worker")
    cluster.run("sink", "-o", "out", "--until-done")
    assert "--exclude-url 'do=' would match" in cluster.run("status", "default").stdout
