"""Getting bytes from the web: transports, robots.txt, sitemaps, the address guard, the browser."""
