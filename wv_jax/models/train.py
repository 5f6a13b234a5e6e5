"""One call from text to `Embeddings`."""

import dataclasses
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from wv_jax.errors import InputError
from wv_jax.models.registry import MODELS, ModelSpec, RunConfig, parse_settings
from wv_jax.text.corpus import Corpus
from wv_jax.text.sources import Source
from wv_jax.training.progress import Callback, open_progress_bar
from wv_jax.vectors.embeddings import Embeddings
lazy from wv_jax.training.distributed import gather_from_hosts, gather_json_from_hosts, sum_counts_over_hosts


def train(
    source: Source | Corpus, model: str = "skipgram", *, callback: Callback | None = None, **settings: Any
) -> Embeddings:
    """Learns word vectors, on all cores or on an accelerator.

    Args:
        source: A file, a directory, lines of text, token lists, id lists or a `Corpus`.
        model: "skipgram", "cbow", "fasttext", "glove", "bilm", "ppmi-svd" or "lsa".
        callback: Receives a `Progress` after each dispatch. Without one, a terminal or notebook shows a bar.
        **settings: Those that `get_default_settings(model)` lists.

    Returns:
        The vectors. Their metadata holds the resolved "settings" and each epoch's mean loss as "losses".
    """
    config = parse_settings(model, settings, reads_corpus=not isinstance(source, Corpus))
    with open_progress_bar(callback) as callback:
        with ThreadPoolExecutor(1) as pool:
            spec = pool.submit(MODELS[model].load_spec)  # Imports JAX while the corpus is read.
            corpus = source if isinstance(source, Corpus) else read_corpus(source, config, spec)
        check_hosts(model, config)
        embeddings = spec.result().train(model, corpus, config, callback)
    token_count = int(gather_from_hosts(corpus.tokens_read).sum())
    return dataclasses.replace(embeddings, metadata={"model": model, "tokens_read": token_count, **embeddings.metadata})


def read_corpus(source: Source, config: RunConfig, spec: Future[ModelSpec]) -> Corpus:
    def sum_counts(words: list[str], counts: np.ndarray) -> tuple[list[str], np.ndarray]:
        spec.result()  # Two threads must not import JAX at once.
        return sum_counts_over_hosts(words, counts)

    init = config.warm_start and config.warm_start.init
    known_words = init.vocabulary.index if isinstance(init, Embeddings) else ()
    return Corpus.read(source, known_words, sum_counts, **vars(config.corpus))


def check_hosts(model: str, config: RunConfig) -> None:
    descriptions = gather_json_from_hosts([model, str(config.describe_settings())])
    if any(description != descriptions[0] for description in descriptions):
        raise InputError("every host must be given the same model and settings")
    if len(descriptions) > 1 and not MODELS[model].supports_hosts:
        supported = ", ".join(name for name, entry in MODELS.items() if entry.supports_hosts)
        raise InputError(f"on several hosts, model must be one of {supported}, not {model!r}")
