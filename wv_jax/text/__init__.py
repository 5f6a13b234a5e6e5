"""Text to token ids. Nothing here imports JAX."""
