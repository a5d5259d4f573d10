"""Names of embedding models, for code that must run without the `embed` extra."""

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NO_MODEL = "none"
