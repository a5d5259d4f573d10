"""Making the seeds of a crawl, and those of a recrawl."""
