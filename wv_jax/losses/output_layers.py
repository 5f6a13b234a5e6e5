"""Output layers: losses over the hidden vectors of blocks of consecutive tokens.

Each takes `hidden` of shape [block_count, block_size, dim], the gathered output rows, and the targets. Under negative
sampling a block's output rows are those of its tokens followed by those of its negative samples. Under the softmax
they are the whole table.
"""

from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np

from wv_jax.losses.logistic import logistic_loss, softmax_loss

STATIC = {"static": True}


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class PairWeights:
    """Skip-gram's targets: how often word2vec would pair each token of a block with each output row, in expectation.

    Attributes:
        tokens: Word ids, shape [block_count, block_size].
        before: The number of context tokens before each token, of the same shape. 0 for padding.
        after: The number after it.
        pair_counts: The sum of each token's positive weights, of the same shape.
        distance_weights: The weight of a pair at each distance from 0 to block_size - 1.
        negatives_per_pair: The number of negative samples that word2vec draws for a pair.
        shared_negatives: The number of negative samples in a block.
    """

    tokens: jax.Array
    before: jax.Array
    after: jax.Array
    pair_counts: jax.Array
    distance_weights: tuple[float, ...] = field(metadata=STATIC)
    negatives_per_pair: int = field(metadata=STATIC)
    shared_negatives: int = field(metadata=STATIC)

    @property
    def is_context(self) -> np.ndarray:
        """Whether each output row of a block is a token and not a negative sample."""
        size = len(self.distance_weights)
        return np.arange(size + self.shared_negatives) < size

    @property
    def positive(self) -> jax.Array:
        """The weights of context pairs, shape [block_count, block_size, block_size + shared_negatives]."""
        offsets = np.arange(len(self.is_context)) - np.arange(len(self.distance_weights))[:, None]
        weights = np.take(self.distance_weights, np.abs(offsets), mode="clip") * self.is_context
        return jnp.where((offsets >= -self.before[..., None]) & (offsets <= self.after[..., None]), weights, 0)

    @property
    def negative(self) -> jax.Array:
        """The weights of negative samples, shaped like `positive`. A token's total is split evenly among them."""
        weights = ~self.is_context * (self.negatives_per_pair / max(self.shared_negatives, 1))
        return jnp.asarray(self.pair_counts)[..., None] * weights

    @property
    def example_count(self) -> jax.Array:
        return self.pair_counts.sum()


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class CenterWeights:
    """CBOW's targets: each hidden vector predicts the token at its own position.

    Attributes:
        tokens: Word ids, shape [block_count, block_size].
        weights: 1 for a token that has a context, else 0, of the same shape.
        negatives_per_example: The number of negative samples that word2vec draws for a token.
    """

    tokens: jax.Array
    weights: jax.Array
    negatives_per_example: int = field(metadata=STATIC)

    @property
    def example_count(self) -> jax.Array:
        return self.weights.sum()


def pair_sampling_loss(hidden: jax.Array, outputs: jax.Array, targets: PairWeights) -> jax.Array:
    """Negative sampling for every pair of each block, in one matrix product."""
    scores = jnp.einsum("bid,bjd->bij", hidden, outputs)
    return logistic_loss(scores, targets.is_context, targets.positive + targets.negative)


def pair_softmax_loss(hidden: jax.Array, output_table: jax.Array, targets: PairWeights) -> jax.Array:
    """The full softmax for every pair of each block."""
    over_tokens = jax.vmap(softmax_loss, (0, None, None, 0))
    over_blocks = jax.vmap(over_tokens, (0, None, 0, 0))
    return over_blocks(hidden, output_table, targets.tokens, targets.positive).sum()


def interleave_blocks(tokens: jax.Array) -> jax.Array:
    """Regroups tokens across blocks. Neighbors have almost the same context, so their updates of a row add up."""
    return tokens.swapaxes(0, 1).reshape(tokens.shape)


def center_sampling_loss(hidden: jax.Array, outputs: jax.Array, targets: CenterWeights) -> jax.Array:
    """Negative sampling for each token against its own output row and one block's negative samples."""
    center_rows, negative_rows = jnp.split(outputs, [hidden.shape[1]], axis=1)
    center_scores = jnp.sum(hidden * center_rows, axis=-1)
    negative_scores = jnp.einsum("bid,bjd->bij", interleave_blocks(hidden), negative_rows)
    negative_weights = interleave_blocks(targets.weights)[..., None] * (
        targets.negatives_per_example / negative_rows.shape[1]
    )
    return logistic_loss(center_scores, True, targets.weights) + logistic_loss(negative_scores, False, negative_weights)


def center_softmax_loss(hidden: jax.Array, output_table: jax.Array, targets: CenterWeights) -> jax.Array:
    """The full softmax for each token."""
    over_tokens = jax.vmap(softmax_loss, (0, None, 0, 0))
    over_blocks = jax.vmap(over_tokens, (0, None, 0, 0))
    return over_blocks(hidden, output_table, targets.tokens, targets.weights).sum()
