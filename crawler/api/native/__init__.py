"""Tiptoe's own routes."""
