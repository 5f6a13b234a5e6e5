"""Samplers, which turn a corpus into batches."""
