"""How `train` runs a model that is computed directly."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from wv_jax.models.registry import RunConfig
from wv_jax.text.corpus import Corpus
from wv_jax.training.progress import Callback
from wv_jax.vectors.embeddings import Embeddings


class CountModelSpec(NamedTuple):
    """`compute` takes a corpus, and the fields of the model's config as keyword arguments."""

    compute: Callable[..., Embeddings]

    def train(self, name: str, corpus: Corpus, config: RunConfig, callback: Callback) -> Embeddings:
        embeddings = self.compute(corpus, **vars(config.model))
        metadata = {"settings": config.describe_settings(), **embeddings.metadata, "losses": []}
        return dataclasses.replace(embeddings, metadata=metadata)
