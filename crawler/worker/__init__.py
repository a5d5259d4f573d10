"""A worker: the claim loop, lease renewal and arq jobs."""
