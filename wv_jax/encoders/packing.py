"""Running a network over texts of any length, in a few padded shapes that waste little."""

import bisect
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
lazy import jax

from wv_jax.errors import InputError, require_range
from wv_jax.text.parallel import map_ahead

Layers = Iterable[int] | Mapping[int, float]
"""Layers to average, or a weight for each. 0 is the input, and -1 the last."""

Network = Callable[[np.ndarray, np.ndarray], Any]
"""From rows of tokens, and each token's sequence within its row (from 1; 0 is padding), to a state for each token."""

NARROWEST, GRAIN = 64, 32  # tokens in a row
CHARACTERS_AT_ONCE = 1 << 18  # of the texts whose states are held together
CPU_TOKENS, ACCELERATOR_TOKENS = 512, 16_384  # in one call


def layer_weights(layers: Layers, depth: int) -> dict[int, float]:
    """By number from 0 to `depth`, adding up to 1."""
    weights: dict[int, float] = {}
    if not isinstance(layers, Iterable):
        raise InputError(f"layers must be a list, such as [{layers}]")
    for layer, weight in layers.items() if isinstance(layers, Mapping) else zip(layers, itertools.repeat(1.0)):
        require_range("a layer", layer, -depth - 1, depth)
        require_range("a layer's weight", weight, 0.0, 1e9)
        weights[layer % (depth + 1)] = weights.get(layer % (depth + 1), 0) + weight
    if not any(weights.values()):
        raise InputError("choose at least one layer")
    return {layer: weight / sum(weights.values()) for layer, weight in sorted(weights.items()) if weight}


def mix(states: Iterable[Any], weights: Any) -> np.ndarray:
    """The weighted sum of layers. Those past the last that counts are not asked for."""
    used = list(itertools.islice(states, max(weights) + 1))
    return functools.reduce(np.add, (np.asarray(used[layer]) * weight for layer, weight in weights.items()))


def cut_windows(tokens: np.ndarray, longest: int) -> list[np.ndarray]:
    """As few as will do, and of equal length so that none is short of context."""
    return [tokens] if len(tokens) <= longest else np.array_split(tokens, math.ceil(len(tokens) / longest))


def pack(lengths: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
    """Rows, widest first, as a width and the sequences in it. The longest left opens a row, and others fill it up."""
    left = sorted((length, number) for number, length in enumerate(lengths) if length)
    while left:
        grain = GRAIN * (1 + (left[-1][0] > 8 * GRAIN))
        width = room = max(math.ceil(left[-1][0] / grain) * grain, NARROWEST)
        row = []
        while fitting := bisect.bisect(left, (room + 1,)):
            length, number = left.pop(fitting - 1)
            row.append(number)
            room -= length
        yield width, row


def run_packed(network: Network, texts: Sequence[Sequence[np.ndarray]], dim: int) -> list[list[np.ndarray]]:
    """The states of each window of each text."""
    windows = list(itertools.chain(*texts))
    budget = CPU_TOKENS if jax.default_backend() == "cpu" else ACCELERATOR_TOKENS
    states = [np.empty((0, dim), np.float32)] * len(windows)

    def calls() -> Iterator[tuple[tuple[int, int], list[list[int]]]]:
        for width, group in itertools.groupby(pack(list(map(len, windows))), lambda row: row[0]):
            rows = [row for _, row in group]
            height = max(budget // width, 1) if len(rows) > 1 else 1  # one query need not pay for a batch
            yield from (((height, width), rows[start : start + height]) for start in range(0, len(rows), height))

    def run(call: tuple[tuple[int, int], list[list[int]]]) -> None:
        shape, rows = call
        tokens, segments = np.zeros(shape + windows[0].shape[1:], windows[0].dtype), np.zeros(shape, np.int32)
        places = {}
        for index, row in enumerate(rows):
            edges = itertools.pairwise(itertools.accumulate((len(windows[number]) for number in row), initial=0))
            for segment, (number, (start, end)) in enumerate(zip(row, edges, strict=True), 1):
                places[number] = place = index, slice(start, end)
                tokens[place], segments[place] = windows[number], segment
        result = np.asarray(network(tokens, segments))
        for number, place in places.items():
            states[number] = result[place]

    list(map_ahead(run, calls()))
    in_order = iter(states)
    return [list(itertools.islice(in_order, len(text))) for text in texts]
