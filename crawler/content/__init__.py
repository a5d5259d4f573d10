"""A reader for each media type. Each gives one Document."""
