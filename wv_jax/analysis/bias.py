"""Measuring bias: along a direction (Bolukbasi et al., 2016), and by association (Caliskan et al., 2017)."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wv_jax.analysis.lookup import find_rows
from wv_jax.errors import InputError, require_choice, require_range
from wv_jax.settings import require_settings
from wv_jax.text.vocabulary import require_tokens
from wv_jax.vectors.embeddings import Embeddings
from wv_jax.vectors.nearest import unit

WordPairs = Sequence[Sequence[str]]

MOST_EXACT_SPLITS = 200_000


class Direction(NamedTuple):
    """A unit vector towards each pair's first word, and the share of the pairs' variance that lies along it."""

    vector: np.ndarray
    explained: float
    missing: list[str]


class Weat(NamedTuple):
    """`p_value` is one-sided. It is `exact` where every split of X and Y could be tried."""

    statistic: float
    effect_size: float | None
    p_value: float
    exact: bool
    missing: list[str]


def require_pairs(pairs: WordPairs) -> WordPairs:
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise InputError(f"expected pairs of two words, not {pair!r:.80}")
    return pairs


def pair_rows(embeddings: Embeddings, pairs: WordPairs) -> tuple[np.ndarray, list[str]]:
    """The rows of the pairs that have both words, and the words that are missing."""
    words = dict.fromkeys(itertools.chain(*require_pairs(pairs)))
    rows = find_rows(embeddings, words)
    found = [(rows[first], rows[second]) for first, second in pairs if first in rows and second in rows]
    return np.array(found, int).reshape(-1, 2), [word for word in words if word not in rows]


def bias_direction(embeddings: Embeddings, pairs: WordPairs, *, method: str = "pca") -> Direction:
    """The first principal component of the pairs' differences (`pca`), or their `mean`."""
    require_choice("method", method, ["pca", "mean"])
    rows, missing = pair_rows(embeddings, pairs)
    if not len(rows):
        raise InputError(f"no pair has both of its words in the vectors; missing: {', '.join(missing[:20])}")
    differences = (unit(embeddings.take(rows[:, 0])) - unit(embeddings.take(rows[:, 1]))).astype(float)
    vector = np.linalg.svd(differences, full_matrices=False)[2][0] if method == "pca" else differences.mean(axis=0)
    along = differences @ unit(vector)
    if not along.any():
        raise InputError("the pairs' words do not differ, so they give no direction")
    vector = unit(vector) * (1 if along.sum() >= 0 else -1)
    return Direction(vector.astype(np.float32), float(along @ along / np.sum(differences**2)), missing)


def projections(embeddings: Embeddings, words: Iterable[str], direction: Direction) -> dict[str, float]:
    """The cosine to the direction of each word that has a vector."""
    rows = find_rows(embeddings, words)
    return dict(zip(rows, (unit(embeddings.take(list(rows.values()))) @ direction.vector).tolist(), strict=True))


def direct_bias(embeddings: Embeddings, words: Iterable[str], direction: Direction) -> float:
    """The mean absolute cosine between the direction and words that ought to be neutral."""
    if not (cosines := list(projections(embeddings, words, direction).values())):
        raise InputError("none of the words is in the vectors")
    return float(np.abs(cosines).mean())


def weat(
    embeddings: Embeddings,
    x: Sequence[str],
    y: Sequence[str],
    a: Sequence[str],
    b: Sequence[str],
    *,
    permutations: int = 100_000,
    seed: int = 0,
) -> Weat:
    """Is X nearer to A, and Y to B? A word's association is its mean cosine to A less its mean cosine to B.

    The statistic is X's sum less Y's. The effect size is the difference of their means over the sample
    standard deviation of all.
    """
    require_settings(seed=seed)
    require_range("permutations", permutations, 1, 10**8)
    sets = {name: list(require_tokens(words)) for name, words in zip("XYAB", (x, y, a, b), strict=True)}
    words = dict.fromkeys(itertools.chain(*sets.values()))
    rows, vectors = find_rows(embeddings, words), {}
    for name, members in sets.items():
        if not (found := [rows[word] for word in members if word in rows]):
            raise InputError(f"the set {name} has no word that is in the vectors; missing: {', '.join(members[:20])}")
        vectors[name] = unit(embeddings.take(found).astype(float))
    first, second = (vectors[name] @ (vectors["A"].mean(axis=0) - vectors["B"].mean(axis=0)) for name in "XY")
    both = np.concatenate([first, second])
    effect = float((first.mean() - second.mean()) / both.std(ddof=1)) if np.ptp(both) > 1e-12 else None
    p_value, exact = permutation_test(first, second, permutations, seed)
    return Weat(float(first.sum() - second.sum()), effect, p_value, exact, [word for word in words if word not in rows])


def permutation_test(first: np.ndarray, second: np.ndarray, permutations: int, seed: int) -> tuple[float, bool]:
    """The share of splits whose first part sums to as much as this one's. This split counts as one."""
    if len(first) > len(second):
        return permutation_test(-second, -first, permutations, seed)
    both, size, observed = np.concatenate([first, second]), len(first), first.sum() - 1e-9
    if math.comb(len(both), size) <= MOST_EXACT_SPLITS:
        return float(np.mean(np.sum(list(itertools.combinations(both.tolist(), size)), axis=1) >= observed)), True
    rng, step, reached = np.random.default_rng(seed), (1 << 20) // len(both) + 1, 1
    for done in range(0, permutations, step):
        splits = rng.permuted(np.tile(both, (min(step, permutations - done), 1)), axis=1)
        reached += int(np.sum(splits[:, :size].sum(axis=1) >= observed))
    return reached / (permutations + 1), False
