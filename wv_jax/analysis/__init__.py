"""Judging vectors. Nothing here knows the trainer."""
