"""The routes that Firecrawl's clients call."""
