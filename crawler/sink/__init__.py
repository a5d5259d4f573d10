"""From the results streams in Redis to files on disk."""
