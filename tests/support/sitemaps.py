"""Sitemaps as routes of a Site."""

from tests.support.site import Reply


def urlset(*urls, lastmod=None):
    date = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
    return _xml("urlset", "".join(f"<url><loc>{url}</loc>{date}</url>" for url in urls))


def index(*urls):
    return _xml("sitemapindex", "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls))


def _xml(root, entries):
    opening = f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    return Reply(f"{opening}{entries}</{root}>", content_type="application/xml")
