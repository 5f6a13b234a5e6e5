"""Bootstrap intervals, for one score and for the difference between two."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RESAMPLES = 1000
WEIGHTS_AT_ONCE = 1 << 18


class Score(NamedTuple):
    """A score over the `used` of `total` items that the vectors cover, with its 95% interval."""

    score: float | None
    low: float | None
    high: float | None
    used: int
    total: int


class Difference(NamedTuple):
    """One score minus another on the same items, with its 95% interval and a two-sided p-value."""

    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None


Statistic = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a row of numbers for each item, and rows of how often each item counts, to a score for each of the latter."""


def mean(items: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ items[:, 0] / weights.sum(axis=1)


def spearman(items: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rank correlation of two columns, ties averaged; NaN if undefined."""
    x, y = (centered_ranks(column, weights) for column in items.T)
    with np.errstate(invalid="ignore"):
        return (weights * x * y).sum(1) / np.sqrt((weights * x * x).sum(1) * (weights * y * y).sum(1))


def centered_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(values)
    below = np.pad(weights[:, order].cumsum(axis=1), [(0, 0), (1, 0)])
    first, after = np.searchsorted(values[order], values), np.searchsorted(values[order], values, "right")
    return (below[:, first] + below[:, after] - below[:, -1:]) / 2


class Trial(NamedTuple):
    """What a benchmark found for each item, and how that makes a score. An item with a NaN is not covered."""

    items: np.ndarray
    total: int
    statistic: Statistic = mean

    @property
    def covered(self) -> np.ndarray:
        return ~np.isnan(self.items).any(axis=tuple(range(1, self.items.ndim)))

    def score(self) -> Score:
        value, low, high, _ = bootstrap(self.items[self.covered], self.statistic)
        return Score(value, low, high, int(self.covered.sum()), self.total)

    def minus(self, other: Trial) -> Difference:
        """Both are scored on the same resamples, so what is hard for both cancels out."""

        def difference(items: np.ndarray, weights: np.ndarray) -> np.ndarray:
            ours, theirs = np.hsplit(items, 2)
            return self.statistic(ours, weights) - self.statistic(theirs, weights)

        return bootstrap(np.column_stack([self.items, other.items]), difference)


def bootstrap(items: np.ndarray, statistic: Statistic) -> Difference:
    """The statistic, the middle 95% of its resampled values, and how often they reach 0 (doubled)."""
    if not len(items):
        return Difference(None, None, None, None)
    kinds, counts = np.unique(items.reshape(len(items), -1).astype(float), axis=0, return_counts=True)
    if np.isnan(value := float(statistic(kinds, counts[None])[0])):
        return Difference(None, None, None, None)
    rng, parts = np.random.default_rng(0), min(RESAMPLES * len(kinds) // WEIGHTS_AT_ONCE + 1, RESAMPLES)
    draws = (rng.multinomial(len(items), counts / len(items), len(p)) for p in np.array_split(range(RESAMPLES), parts))
    values = np.concatenate([statistic(kinds, weights) for weights in draws])
    values = values[~np.isnan(values)]
    low, high = np.quantile(values, [0.025, 0.975]).tolist()
    crossings = int(min((values <= 0).sum(), (values >= 0).sum()))
    return Difference(value, low, high, min(2 * (crossings + 1) / (len(values) + 1), 1.0))
