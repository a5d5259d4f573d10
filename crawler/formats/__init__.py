"""What can be stored of a page, one file a format. Their registry is model/formats.py."""
