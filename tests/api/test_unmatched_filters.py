"""A filter that matched nothing is in the crawl's warning."""

from tests.support.site import html


def test_the_api_names_the_filter_and_the_remedy(api, site):
    site["/"] = html("/en/blog/one")
    crawl = api.start(site.url(), excludePaths=["/blog/**"])
    api.results(crawl)
    assert "excludePaths '**/blog/**' would match" in api.ok("GET", f"/crawl/{crawl}")["warning"]
