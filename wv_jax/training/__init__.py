"""The trainer that every objective shares. Nothing here knows a model."""
