"""A filter that matched nothing is reported, with what was probably meant."""

from crawler.model.options import Options
from crawler.runs.idle_filters import idle_filters
from tests.support.crawling import crawl_into
from tests.support.site import html

LINKS = ("/wiki?id=a&do=diff", "/en/blog/one", "/Docs/intro")


async def test_a_crawl_reports_the_filter_that_matched_nothing(site, tmp_path, caplog):
    site["/"] = html(*LINKS)
    crawled = await crawl_into(tmp_path, site.url(), exclude_paths=["**do=**", "/en/**"])
    assert caplog.messages == [
        "`exclude_paths` '**do=**' matched no URL: a path has no query. "
        f"`exclude_urls` 'do=' would match {site.url(LINKS[0])}"
    ]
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
        (message,) = idle_filters(tmp_path, Options.parse({option: [pattern]}), crawled.status)
        assert remedy in message
    assert idle_filters(tmp_path, Options.parse({"exclude_urls": ["do="]}), crawled.status) == []
