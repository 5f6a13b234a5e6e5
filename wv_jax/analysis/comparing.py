"""Several models on one benchmark, over the items that all of them cover."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wv_jax.analysis.analogies import ANALOGY_WORDS, analogy_trial
from wv_jax.analysis.lookup import caseless_rows
from wv_jax.analysis.meaning import sense_trial, sentence_trial
from wv_jax.analysis.ranking import retrieval_trial
from wv_jax.analysis.resampling import Difference, Score, Trial
from wv_jax.analysis.similarity import similarity_trial
from wv_jax.errors import InputError, require_range
from wv_jax.settings import require_settings
from wv_jax.text.vocabulary import Vocabulary
from wv_jax.vectors.embeddings import Embeddings


class Comparison(NamedTuple):
    score: Score
    against_first: Difference | None


def share_vocabulary(models: Sequence[Embeddings]) -> list[Embeddings]:
    """Each cut down to the words that all have, in lower case and in the first one's order."""
    indexes = [caseless_rows(model) for model in models]
    words = sorted(set(indexes[0]).intersection(*indexes[1:]), key=indexes[0].__getitem__)
    if not words:
        raise InputError("the vectors have no word in common")
    shared = Vocabulary(words)
    return [Embeddings(shared, m.take([index[w] for w in words])) for m, index in zip(models, indexes, strict=True)]


def compare(
    models: Sequence[Any], *, top: int | None = None, method: str = "add", **benchmark: Any
) -> list[Comparison]:
    """Each model's score, and a paired test of it against the first.

    For `Embeddings`, the benchmark is similarity `pairs`, analogy `questions` or (train, test) `examples`. For any
    encoders, it is pairs of `sentences`, (train or None, test) `senses`, or a `collection`.
    """

    def probe(model: Embeddings, examples: Any) -> Trial:
        from wv_jax.analysis.probe import probe_trial  # scipy's optimizers are slow to import

        return probe_trial(model, examples[0], examples[1], top)

    of_words = {
        "pairs": lambda model, pairs: similarity_trial(model, pairs, top),
        "questions": lambda model, questions: analogy_trial(model, questions, top or ANALOGY_WORDS, method),
        "examples": probe,
    }
    kinds: dict[str, Any] = of_words | {
        "sentences": sentence_trial,
        "senses": lambda model, senses: sense_trial(model, senses[1], senses[0]),
        "collection": retrieval_trial,
    }
    if len(benchmark) != 1 or benchmark.keys() - kinds.keys():
        raise InputError(f"give one of {', '.join(kinds)}")
    require_settings(top=top)
    require_range("the number of models", len(models), 1)
    [(kind, items)] = benchmark.items()
    trials = [kinds[kind](model, items) for model in (share_vocabulary(models) if kind in of_words else models)]
    shared = np.all([trial.covered for trial in trials], axis=0)
    first, *rest = (trial._replace(items=trial.items[shared]) for trial in trials)
    return [Comparison(first.score(), None), *(Comparison(each.score(), each.minus(first)) for each in rest)]
