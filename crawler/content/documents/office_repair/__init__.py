"""Mending what anydoc gets wrong in Office files, mostly by changing a file before anydoc reads it."""
