"""Word vectors, their queries and their files. Nothing here imports JAX."""
