"""URLs: resolving, normalising, and the rules that decide which are followed."""
