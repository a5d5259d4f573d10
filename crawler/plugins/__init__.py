"""What users can replace or add, and how it is loaded."""
