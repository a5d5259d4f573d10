"""Mending what liteparse gets wrong in a page's Markdown. `_blocks` in ../pdf.py gives the order."""
