"""Projecting a bias out (Bolukbasi et al., 2016), and how much of it remains (Gonen and Goldberg, 2019)."""

import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wv_jax.analysis.bias import Direction, WordPairs, bias_direction, pair_rows
from wv_jax.analysis.lookup import find_rows
from wv_jax.text.vocabulary import require_tokens
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.nearest import unit

FREQUENT = 50_000  # the words among which the most biased are sought
CLUSTERED, CLASSIFIED = 500, 2_500  # from each side
FEWEST = 5


class Recovery(NamedTuple):
    """How well the words that leaned most to either side can be told apart. 0.5 is chance."""

    clustering: float | None
    classifier: float | None


class Debiased(NamedTuple):
    embeddings: Embeddings
    direction: Direction
    before: Recovery
    after: Recovery
    missing: list[str]


def debias(
    embeddings: Embeddings,
    pairs: WordPairs,
    *,
    equalize: WordPairs = (),
    keep: Iterable[str] = (),
    method: str = "pca",
    seed: int = 0,
) -> Debiased:
    """Take the direction of `pairs` out of every word but those of `keep`, and give all vectors unit length.

    The words of `pairs` and `equalize` are instead placed so that each neutral word is as near to one as to the other.
    """
    direction, (matched, missing) = (
        bias_direction(embeddings, pairs, method=method),
        pair_rows(embeddings, [*pairs, *equalize]),
    )
    axis, original = direction.vector, unit(embeddings.vectors)

    def project_out(vectors: np.ndarray) -> np.ndarray:
        return vectors - np.outer(vectors @ axis, axis)

    def neutral(vectors: np.ndarray) -> np.ndarray:
        rest = project_out(vectors)  # of a word on the axis only rounding is left, which must not be scaled up
        return unit(rest * (np.linalg.norm(rest, axis=1, keepdims=True) > 1e-5))

    keep = list(require_tokens(keep))
    kept = find_rows(embeddings, keep)
    spared, missing = [*kept.values(), *matched.ravel().tolist()], missing + [word for word in keep if word not in kept]
    vectors = neutral(original)
    vectors[spared] = original[spared]
    for rows in linked_sets(matched.tolist()):
        [middle], along = project_out(original[rows].mean(axis=0, keepdims=True)), original[rows] @ axis
        vectors[rows] = middle + np.outer(np.copysign(np.sqrt(max(1 - middle @ middle, 0)), along - along.mean()), axis)

    candidates = np.setdiff1d(np.arange(min(len(embeddings), FREQUENT)), spared)
    ranked = candidates[np.argsort(original[candidates] @ axis, kind="stable")]
    before, after = (recover(table, ranked, seed) for table in (original, vectors))
    result = dataclasses.replace(embeddings.transformed(project_out), vectors=vectors)
    return Debiased(result, direction, before, after, missing)


def linked_sets(pairs: list[list[int]]) -> list[list[int]]:
    """Pairs that share a word, such as her/his and her/him, must be equalised as one set."""
    sets: list[set[int]] = []
    for pair in map(set, pairs):
        sets = [*(other for other in sets if not other & pair), pair.union(*(other for other in sets if other & pair))]
    return [sorted(rows) for rows in sets if len(rows) > 1]


def recover(vectors: np.ndarray, ranked: np.ndarray, seed: int) -> Recovery:
    """`ranked` lists rows from one side of the original direction to the other."""
    if len(ranked) < 4 * FEWEST:
        return Recovery(None, None)

    def extremes(most: int) -> tuple[np.ndarray, np.ndarray]:
        each = min(most, len(ranked) // 4)
        return vectors[np.r_[ranked[:each], ranked[-each:]]], np.arange(2 * each) >= each

    rng = np.random.default_rng(seed)
    return Recovery(cluster(*extremes(CLUSTERED), rng), classify(*extremes(CLASSIFIED), rng))


def cluster(points: np.ndarray, sides: np.ndarray, rng: np.random.Generator) -> float:
    """The agreement between the sides and the best of ten runs of 2-means."""
    from scipy.cluster.vq import kmeans, vq

    agreement = np.mean(vq(points, kmeans(points, 2, 10, rng=rng)[0])[0] == sides)
    return float(max(agreement, 1 - agreement))


def classify(points: np.ndarray, sides: np.ndarray, rng: np.random.Generator) -> float:
    """The accuracy of a ridge classifier with an RBF kernel, trained on a fifth of each side."""
    seen = np.concatenate([rng.permutation(len(sides) // 2) < max(len(sides) // 10, 2) for _ in range(2)])
    kernel = np.exp(2 * (points @ points[seen].T - 1))  # exp(-distance²) for unit vectors
    weights = np.linalg.solve(kernel[seen] + np.eye(seen.sum()), 2.0 * sides[seen] - 1)
    return float(np.mean((kernel[~seen] @ weights > 0) == sides[~seen]))
