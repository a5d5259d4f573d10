"""A table of a crawl's URLs, made from its folder when someone looks at it, and what is read from it."""
