"""Choosing an encoder, and finding passages by meaning."""
