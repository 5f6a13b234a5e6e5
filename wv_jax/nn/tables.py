"""Initializers for embedding tables."""

import math

import numpy as np

from wv_jax.losses.word2vec import Params

INIT_SCALE = 10.0  # Ten times word2vec's range, which leaves the saddle point at zero sooner.
BIAS_INPUT_VALUE = 0.7


def init_uniform_table(rng: np.random.Generator, row_count: int, dim: int, width: float) -> np.ndarray:
    """Returns float32 values that are uniform over [-width / 2, width / 2), shape [row_count, dim]."""
    table = rng.random((row_count, dim), np.float32)
    table -= 0.5
    table *= width
    return table


def init_word2vec_tables(rng: np.random.Generator, input_count: int, output_count: int, dim: int) -> Params:
    """Returns a small random input table and a zero output table."""
    input_table = init_uniform_table(rng, input_count, dim, INIT_SCALE / max(dim, 100))
    return Params(input_table, np.zeros((output_count, dim), np.float32))


def init_bias_column(params: Params, negatives_per_example: int) -> None:
    """Sets column 0 in place, so that every score starts at the log odds of a positive example.

    Negative sampling drives all rows toward one shared direction, whose curvature bounds the usable learning rate.
    With that direction on a known column, an optimizer can give it a lower rate than the other columns.
    """
    params.input[:, 0] = BIAS_INPUT_VALUE
    params.output[:, 0] = -math.log(1 + negatives_per_example) / BIAS_INPUT_VALUE
