"""The `wv` command, built on the public API alone."""
