"""The processes of a one-machine run: a private Redis, and workers."""
