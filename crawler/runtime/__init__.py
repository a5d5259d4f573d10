"""The running parts: workers, the page path and the sink."""
