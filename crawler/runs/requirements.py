"""Failing at once, rather than on every page, if a run needs something that is missing."""

from crawler.browser import programs
from crawler.config import Config, has_model
from crawler.errors import CrawlerError, UsageError, require_extra
from crawler.model.options import Options


def check_options(options: Options) -> None:
    """Check what the options need wherever the crawl runs."""
    if "warc" in options.formats:
        require_extra("warc", "warcio")
    if options.extract_schema is not None:
        from crawler.extraction import check_schema

        check_schema(options.extract_schema)


def check_machine(config: Config) -> None:
    """Check that this machine has what the options need. With a shared Redis, another may have it."""
    if config.redis:
        return
    if (option := config.needs_browser_for()) and not programs.available():
        raise CrawlerError(f"{option} found no browser: {programs.how_to_install()}")
    if config.extract_model:
        require_extra("ai", "openai")
    if config.extract_model and not has_model():
        raise UsageError("`extract_model` needs OPENAI_API_KEY, or OPENAI_BASE_URL for a local model")
