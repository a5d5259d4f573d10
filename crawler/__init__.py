"""Tiptoe: a polite, exactly-once, distributed web crawler."""
