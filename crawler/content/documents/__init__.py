"""The readers of everything but web pages. Each converts a body to HTML."""
