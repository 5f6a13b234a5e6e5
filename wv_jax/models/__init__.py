"""One file per model, the registry of models, and `train`."""
