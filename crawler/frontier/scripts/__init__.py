"""Builds the scripts that Redis runs from the files in ../lua, and carries named fields to and from them."""
