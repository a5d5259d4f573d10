"""One lease in, one outcome out: a page, a robots.txt, a probe or a sitemap."""
