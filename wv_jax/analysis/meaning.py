"""Do cosines tell how alike two sentences are, and whether two uses of a word share a sense?"""

from collections.abc import Sequence

import numpy as np

from wv_jax.analysis.benchmark_files import Pair
from wv_jax.analysis.resampling import Score, Trial, spearman
from wv_jax.analysis.text_files import SensePair
from wv_jax.vectors.encoder import Encoder
from wv_jax.vectors.nearest import unit

FOLDS = 10


def pair_cosines(vectors: np.ndarray) -> np.ndarray:
    """Of rows 0 and 1, 2 and 3, and so on; NaN where one is zero. Rounded, so that equal vectors tie."""
    first, second = unit(vectors[::2].astype(float)), unit(vectors[1::2].astype(float))
    return np.where(first.any(axis=1) & second.any(axis=1), np.sum(first * second, axis=1).round(9), np.nan)


def sentence_trial(encoder: Encoder, pairs: Sequence[Pair]) -> Trial:
    cosines = pair_cosines(encoder.encode([text for first, second, _ in pairs for text in (first, second)]))
    return Trial(np.column_stack([cosines, [score for _, _, score in pairs]]), len(pairs), spearman)


def evaluate_sentences(encoder: Encoder, pairs: Sequence[Pair]) -> Score:
    """Spearman's correlation between the cosines of sentences and people's scores, as for STS-B."""
    return sentence_trial(encoder, pairs).score()


def sense_cosines(encoder: Encoder, pairs: Sequence[SensePair]) -> np.ndarray:
    """Rows of a cosine, and 1 for the same sense or 0."""
    usages = [usage for first, second, _ in pairs for usage in (first, second)]
    texts = encoder.encode_words([text for text, _, _ in usages])
    vectors = np.array([words.at(start, end) for words, (_, start, end) in zip(texts, usages, strict=True)])
    return np.column_stack([pair_cosines(vectors.reshape(-1, encoder.dim)), [same for _, _, same in pairs]])


def best_threshold(items: np.ndarray) -> float:
    """The cosine from which on calling it one sense is most often right."""
    cosines, same = items[~np.isnan(items[:, 0])].T
    values, groups = np.unique(cosines, return_inverse=True)
    gained = np.append(0, np.bincount(groups, 1 - 2 * same).cumsum())  # by calling the lowest ones different
    return float(np.r_[-np.inf, (values[:-1] + values[1:]) / 2, np.inf][gained.argmax()])


def sense_trial(encoder: Encoder, pairs: Sequence[SensePair], train: Sequence[SensePair] | None = None) -> Trial:
    items, folds = sense_cosines(encoder, pairs), np.arange(len(pairs)) % FOLDS
    if train is None:
        threshold = np.array([best_threshold(items[folds != fold]) for fold in range(FOLDS)])[folds]
    else:
        threshold = np.array(best_threshold(sense_cosines(encoder, train)))
    return Trial(np.where(np.isnan(items[:, 0]), np.nan, (items[:, 0] >= threshold) == items[:, 1]), len(pairs))


def evaluate_senses(encoder: Encoder, pairs: Sequence[SensePair], *, train: Sequence[SensePair] | None = None) -> Score:
    """The accuracy of a threshold on the cosine, as for WiC. It is chosen on `train`, or by cross-validation."""
    return sense_trial(encoder, pairs, train).score()
