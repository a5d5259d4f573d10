"""What can be stored of a page: one file a format, and the registry."""
