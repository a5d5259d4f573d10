"""Writing an output folder, exactly once."""
