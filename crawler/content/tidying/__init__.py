"""The rules that make a copy of a page read as the page does. content/readable.py runs them in order."""
