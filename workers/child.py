"""A worker process of `crawl`, `serve` or `worker --processes`. Its settings come on standard input."""

from crawler.runs.child import main

if __name__ == "__main__":
    main()
