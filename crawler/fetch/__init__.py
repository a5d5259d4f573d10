"""HTTP: transports, the address guard, the cache and tracing."""
