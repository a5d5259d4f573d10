"""Parsers for robots.txt and sitemaps."""
