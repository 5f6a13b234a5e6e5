"""Which tokens of a block are in each other's context."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from wv_jax.losses.language_model import AdjacentTargets
from wv_jax.losses.output_layers import CenterWeights, PairWeights
from wv_jax.nn.input_encoders import Contexts
from wv_jax.sampling.blocks import BlockLayout
from wv_jax.sampling.spans import Tokens
from wv_jax.training.objective import take_rows


@dataclass(frozen=True)
class WindowSettings:
    """The maximum distance, whether each token's window is uniform up to it, and the negative samples per example."""

    window: int
    dynamic_window: bool
    negative: int


def count_line_neighbors(lines: jax.Array, window: int) -> tuple[jax.Array, jax.Array]:
    """Counts the tokens of each token's line and block, at most `window` before and after it. Padding has none."""
    padded_lines = jnp.pad(jnp.where(lines > 0, lines, -1), [(0, 0), (window, window)], constant_values=-1)

    def count_neighbors(direction: int) -> jax.Array:
        def add_distance(distance: jax.Array, counts: jax.Array) -> jax.Array:
            shifted = jax.lax.dynamic_slice_in_dim(padded_lines, window + direction * distance, lines.shape[1], axis=1)
            return counts + (shifted == lines)

        return jax.lax.fori_loop(1, window + 1, add_distance, jnp.zeros_like(lines), unroll=8)

    return count_neighbors(-1), count_neighbors(1)


class PairWindows(WindowSettings):
    """Skip-gram's loss is linear in its pairs, so each pair is weighted by its probability and nothing is drawn."""

    def __call__(self, key: jax.Array, blocks: Tokens, layout: BlockLayout) -> PairWeights:
        weights = self.compute_distance_weights(layout.block_size)
        before, after = count_line_neighbors(jnp.asarray(blocks.lines), self.window)
        pair_counts = take_rows(weights.cumsum(), before) + take_rows(weights.cumsum(), after)
        token_ids = jnp.asarray(blocks.ids)
        return PairWeights(
            token_ids, before, after, pair_counts, tuple(weights.tolist()), self.negative, layout.shared_negatives
        )

    def compute_distance_weights(self, block_size: int) -> np.ndarray:
        """A dynamic window reaches distance d with probability (window + 1 - d) / window.

        Such a pair lies within one block with probability (block_size - d) / block_size, which the weight divides by.
        """
        distances = np.arange(block_size)
        probabilities = (self.window + 1 - distances) / self.window if self.dynamic_window else 1.0
        is_context = (distances > 0) & (distances <= self.window)
        return np.where(is_context, probabilities * block_size / (block_size - distances), 0)


class ContextWindows(WindowSettings):
    """CBOW's loss is not linear in the context, so each center's window is drawn. The margin must be `window`."""

    def __call__(self, key: jax.Array, blocks: Tokens, layout: BlockLayout) -> Contexts:
        centers = np.s_[:, self.window : -self.window]
        center_ids = jnp.asarray(blocks.ids)[centers]
        widths = jax.random.randint(key, center_ids.shape, 1 if self.dynamic_window else self.window, self.window + 1)
        neighbor_counts = count_line_neighbors(jnp.asarray(blocks.lines), self.window)
        before, after = (jnp.minimum(counts[centers], widths).astype(jnp.float32) for counts in neighbor_counts)
        targets = CenterWeights(center_ids, jnp.minimum(before + after, 1), self.negative)
        return Contexts(before, after, targets, self.window)


def make_adjacent_targets(key: jax.Array, blocks: Tokens, layout: BlockLayout) -> AdjacentTargets:
    """The windows of a language model, in which a token predicts its neighbors."""
    return AdjacentTargets(jnp.asarray(blocks.lines))
