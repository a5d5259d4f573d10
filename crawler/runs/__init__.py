"""What the commands and the library do: crawl, scrape, map, why and seeding."""
