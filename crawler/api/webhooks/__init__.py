"""Telling a caller's server about a crawl, as Firecrawl does."""
