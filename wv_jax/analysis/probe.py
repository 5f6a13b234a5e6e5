"""A downstream probe: logistic regression on a text's mean word vector, or on its one-hot words."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, diags_array
from scipy.special import log_softmax, softmax

from wv_jax.analysis.benchmark_files import Example
from wv_jax.analysis.lookup import word_vectors
from wv_jax.analysis.resampling import Score, Trial
from wv_jax.errors import InputError
from wv_jax.text.words import WordTokenizer
from wv_jax.vectors.documents import count_texts, vocabulary_of
from wv_jax.vectors.embeddings import Embeddings

MOST_LABELS = 1000
WORDS = WordTokenizer()


class Probe(NamedTuple):
    """Call it on texts for each one's chance of each label."""

    labels: list[str]
    features: Callable[[Sequence[str]], Any]
    weights: np.ndarray

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return softmax(self.features(texts) @ self.weights[1:] + self.weights[0], axis=1)


def mean_vectors(embeddings: Embeddings, texts: Sequence[str], top: int | None) -> np.ndarray:
    vocabulary = vocabulary_of(texts, WORDS)
    counts, (vectors, found) = count_texts(texts, WORDS, vocabulary), word_vectors(embeddings, vocabulary.words, top)
    return diags_array(1 / np.maximum(counts @ found.astype(float), 1)) @ counts @ vectors


def fit_logistic(features: np.ndarray | csr_array, targets: np.ndarray, labels: int) -> np.ndarray:
    """Softmax regression with a penalty of half the squared weights. The first row is the unpenalised bias."""
    truth = np.eye(labels)[targets]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, labels)
        logs = log_softmax(features @ weights[1:] + weights[0], axis=1)
        errors = np.exp(logs) - truth
        slope = np.vstack([errors.sum(axis=0), features.T @ errors + weights[1:]])
        return np.sum(weights[1:] ** 2) / 2 - np.sum(logs * truth), slope.ravel()

    start = np.zeros((features.shape[1] + 1) * labels)
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 500, "ftol": 1e-7})
    return fitted.x.reshape(-1, labels)


def train_probe(embeddings: Embeddings | None, examples: Sequence[Example], *, top: int | None = None) -> Probe:
    """On standardised mean vectors or, without embeddings, on the sum of one-hot vectors."""
    labels, targets = np.unique([label for label, _ in examples], return_inverse=True)
    if not 2 <= len(labels) <= MOST_LABELS:
        raise InputError(f"a classifier needs 2 to {MOST_LABELS:,} labels, and the examples have {len(labels):,}")
    texts = [text for _, text in examples]
    if embeddings is None:
        vocabulary = vocabulary_of(texts, WORDS)
        weights = fit_logistic(count_texts(texts, WORDS, vocabulary).astype(float), targets, len(labels))
        return Probe(labels.tolist(), lambda new: count_texts(new, WORDS, vocabulary), weights)
    means = mean_vectors(embeddings, texts, top)
    centre, spread = means.mean(axis=0), np.maximum(means.std(axis=0), 1e-12)
    weights = fit_logistic((means - centre) / spread, targets, len(labels))
    return Probe(labels.tolist(), lambda new: (mean_vectors(embeddings, new, top) - centre) / spread, weights)


def probe_trial(
    embeddings: Embeddings | None, train: Sequence[Example], test: Sequence[Example], top: int | None = None
) -> Trial:
    probe, texts = train_probe(embeddings, train, top=top), [text for _, text in test]
    if unseen := {label for label, _ in test} - set(probe.labels):
        raise InputError(f"the test examples have the label {min(unseen)!r}, which the training examples lack")
    correct = np.array(probe.labels)[probe(texts).argmax(axis=1)] == [label for label, _ in test]
    return Trial(
        correct if embeddings is None else correct[mean_vectors(embeddings, texts, top).any(axis=1)], len(test)
    )


def evaluate_probe(
    embeddings: Embeddings | None, train: Sequence[Example], test: Sequence[Example], *, top: int | None = None
) -> Score:
    """Accuracy on the test texts that hold a known word. `None` gives the one-hot baseline."""
    return probe_trial(embeddings, train, test, top).score()
