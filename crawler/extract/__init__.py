"""Turning a response into links, text and structured data."""
