"""Output folders: their writers and their readers."""
