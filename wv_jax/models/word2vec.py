"""What skip-gram, CBOW and fastText share: the shape of a step, the tables, and the learning rates of their rows."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import optax

from wv_jax.errors import InputError
from wv_jax.losses.word2vec import Params
from wv_jax.models.configs import Word2VecConfig
from wv_jax.models.gradient_model import TrainingPlan, count_examples, resolve_learning_rate
from wv_jax.models.registry import RunConfig
from wv_jax.nn.tables import init_bias_column, init_word2vec_tables
from wv_jax.sampling.blocks import BlockLayout, BlockSampler, Windows
from wv_jax.sampling.frequencies import compute_kept_counts
from wv_jax.text.corpus import Corpus, require_contexts
from wv_jax.training.config import compute_items_per_step
from wv_jax.training.distributed import gather_from_hosts
from wv_jax.training.objective import LossFunction, Objective, PaddedSampler, Stack
from wv_jax.training.optimizers import Optimizer, make_optimizer
from wv_jax.training.transforms import scale_by_row, scale_column
from wv_jax.training.update_mode import choose_mode
from wv_jax.vectors.embeddings import Embeddings

MAX_DEFAULT_SAMPLE = 1e-3
MIN_SUBSAMPLED_COUNT = 1000  # By default, sample * token_count is at least this, up to MAX_DEFAULT_SAMPLE.
SIZE_MULTIPLE = 8  # Of a block's tokens and negative samples, to fill SIMD registers.
REFERENCE_BATCH_SIZE = 4096
MAX_SHARED_NEGATIVES = 1024
MAX_SOFTMAX_SCORES = 1 << 27  # In one step.
MIN_BIAS_COLUMN_DIM = 16
BIAS_RATE_FACTORS = Params(input=0.02, output=0.08)
MAX_RATE_FACTOR = 8.0
REFERENCE_EPOCHS = 5
LARGE_TOKEN_COUNT = 8_000_000
RARE_WORD_COUNT = 30
MIN_DEFAULT_RATE = 0.015
BASE_RATE_EXPONENT = 0.2
RATE_EXPONENT_PER_DECADE = 0.12  # Added for each factor of ten by which a corpus is below LARGE_TOKEN_COUNT.
MAX_RATE_EXPONENT = 0.45


class SgdDefaults(NamedTuple):
    """A model's defaults under plain SGD with negative sampling."""

    learning_rate: float
    rate_exponent: float
    output_rate_factor: float
    epochs: int = REFERENCE_EPOCHS


def choose_sgd_defaults(
    corpus: Corpus, *, rate_scale: float, max_rate: float, output_rate_factor: float, large_corpus_epochs: int
) -> SgdDefaults:
    """Chooses skip-gram's or CBOW's defaults from the size of the corpus and its share of rare words.

    A high rate serves the words that get few updates. Without such words, as in logs of a few hundred items, it only
    memorizes the lines. The rate is therefore `rate_scale` * sqrt(the fraction of tokens that are rare words).
    """
    vocabulary = corpus.vocabulary
    is_frequent = vocabulary.counts >= RARE_WORD_COUNT
    if vocabulary.unknown is not None:
        is_frequent[vocabulary.index[vocabulary.unknown]] = False
    token_count = gather_from_hosts(corpus.tokens_read).sum()
    rare_fraction = max(1 - vocabulary.counts[is_frequent].sum() / token_count, 0)
    learning_rate = min(max(round(rate_scale * math.sqrt(rare_fraction), 3), MIN_DEFAULT_RATE), max_rate)
    exponent = BASE_RATE_EXPONENT + RATE_EXPONENT_PER_DECADE * max(math.log10(LARGE_TOKEN_COUNT / token_count), 0)
    epochs = large_corpus_epochs if token_count >= LARGE_TOKEN_COUNT else REFERENCE_EPOCHS
    return SgdDefaults(learning_rate, min(round(exponent, 2), MAX_RATE_EXPONENT), output_rate_factor, epochs)


def resolve_window[Config: Word2VecConfig](corpus: Corpus, config: Config) -> Config:
    """Limits the window to the longest line. A window that is longer than any line is the whole line."""
    require_contexts(corpus)
    max_line_length = int(gather_from_hosts(corpus.max_line_length).max())
    if config.window <= max_line_length:
        return config
    return dataclasses.replace(config, window=max_line_length - 1, dynamic_window=False)


def resolve_sampling[Config: Word2VecConfig](
    corpus: Corpus, config: Config, *, block_size: int, negatives_per_token: float, min_sample: float, row_cost: int = 1
) -> Config:
    """Resolves `sample`, `batch_size` and `shared_negatives`.

    Args:
        corpus: The corpus, whose size the defaults follow.
        config: The settings.
        block_size: The number of tokens in a block.
        negatives_per_token: How many shared negative samples the model needs for each token of a block.
        min_sample: The default of `sample` for a large corpus.
        row_cost: The factor by which the default batch is smaller than `ExecutionConfig.batch_size`.
    """
    counts = corpus.vocabulary.counts
    sample = min(max(float(f"{MIN_SUBSAMPLED_COUNT / counts.sum():.1g}"), min_sample), MAX_DEFAULT_SAMPLE)
    config = config.with_defaults(sample=sample, batch_size=max(config.get_execution().batch_size // row_cost, 1))
    assert config.batch_size is not None
    epoch_token_count = compute_kept_counts(counts, config.sample).sum()
    block_count = compute_items_per_step(config.batch_size, epoch_token_count, block_size)
    if config.loss == "softmax":
        max_block_count = MAX_SOFTMAX_SCORES // (block_size * len(counts))
        if not max_block_count:
            raise InputError(
                f"a full softmax over {len(counts):,} words does not fit in memory; "
                f"set loss to negative, or max_vocab to {MAX_SOFTMAX_SCORES // block_size}"
            )
        return dataclasses.replace(config, batch_size=min(block_count, max_block_count) * block_size)

    batch_size = block_count * block_size
    # A large step needs more samples to learn as well, because it corrects the noise of a draw later.
    negative_count = block_size * negatives_per_token * max(math.sqrt(batch_size / REFERENCE_BATCH_SIZE), 1)
    config = config.with_defaults(shared_negatives=min(round_up_size(negative_count), MAX_SHARED_NEGATIVES))
    return dataclasses.replace(config, batch_size=batch_size)


def round_up_size(size: float) -> int:
    return SIZE_MULTIPLE * math.ceil(size / SIZE_MULTIPLE)


def make_block_sampler(
    corpus: Corpus, config: Word2VecConfig, windows: Windows, block_size: int, margin: int = 0
) -> BlockSampler:
    """Builds the sampler for a `config` that `resolve_sampling` has returned."""
    assert config.sample is not None
    assert config.batch_size is not None
    tokens_per_stack = config.get_execution().tokens_per_dispatch
    shared_negatives = config.shared_negatives or 0
    if config.loss == "softmax":
        shared_negatives = 0
        tokens_per_stack = min(tokens_per_stack, 4 * MAX_SOFTMAX_SCORES // len(corpus.vocabulary))  # For progress.
    layout = BlockLayout(block_size, margin, shared_negatives, config.batch_size // block_size)
    return BlockSampler(
        corpus,
        layout,
        windows,
        sample=config.sample,
        noise_power=config.noise_power,
        tokens_per_stack=max(tokens_per_stack, 8 * config.batch_size),
    )


def assemble_objective(
    corpus: Corpus,
    config: Word2VecConfig,
    sampler: Callable[[np.random.Generator], Iterator[Stack]],
    loss: LossFunction,
    input_row_count: int | None = None,
) -> Objective:
    """Builds an objective over `Params`. By default the input table has a row for each word."""
    word_count = len(corpus.vocabulary)

    def init_params(rng: np.random.Generator) -> Params:
        params = init_word2vec_tables(rng, input_row_count or word_count, word_count, config.dim)
        if config.bias_column:
            init_bias_column(params, config.negative)
        return params

    def make_embeddings(params: Params) -> Embeddings:
        return Embeddings(corpus.vocabulary, params.input, corpus.tokenizer, {"output": params.output})

    return Objective(init_params, PaddedSampler(sampler), loss, count_examples, make_embeddings)


def is_plain_sgd(optimizer: Optimizer) -> bool:
    """Returns whether the optimizer's update is linear in the gradient, so that scaling one scales the other."""
    if isinstance(optimizer, str):
        return optimizer == "sgd"
    try:
        return choose_mode(optimizer, Params(*np.zeros((2, 8, 3), np.float32))) == "separate"
    except TypeError, ValueError:  # It holds constants that have the shape of the real tables.
        return False


def resolve_training(config: RunConfig, is_sgd: bool, defaults: SgdDefaults, reference_rate: float) -> RunConfig:
    """Resolves the learning rates, `epochs` and `bias_column`. Only plain SGD with negative sampling is tuned."""
    is_tuned = is_sgd and config.model.loss == "negative"
    if not is_tuned:
        defaults = SgdDefaults(reference_rate, rate_exponent=0.0, output_rate_factor=1.0)
    training = resolve_learning_rate(config.training, sgd=defaults.learning_rate).with_defaults(
        rate_exponent=defaults.rate_exponent, output_rate_factor=defaults.output_rate_factor, epochs=defaults.epochs
    )
    is_warm_start = config.warm_start is not None and config.warm_start.init is not None
    bias_column = is_tuned and not is_warm_start and config.model.dim >= MIN_BIAS_COLUMN_DIM
    return config._replace(model=config.model.with_defaults(bias_column=bias_column), training=training)


def compute_rate_factors(counts: np.ndarray, exponent: float) -> np.ndarray:
    """Computes factors that are proportional to counts**-exponent and average 1 over all occurrences."""
    factors = np.maximum(counts, 1.0) ** -exponent
    return np.minimum(factors / np.average(factors, weights=counts), MAX_RATE_FACTOR)


def assemble_plan(
    config: RunConfig, objective: Objective, is_sgd: bool, row_counts: Params, input_rate_factor: float
) -> TrainingPlan:
    """Chains the optimizer with the rates of rows and columns.

    Args:
        config: The resolved settings.
        objective: The objective that they describe.
        is_sgd: The result of `is_plain_sgd`.
        row_counts: How often each row of each table occurs in an epoch.
        input_rate_factor: The default of that setting under SGD.
    """
    training = config.training.with_defaults(input_rate_factor=input_rate_factor if is_sgd else 1)
    config = config._replace(training=training)
    row_factors = Params(
        training.input_rate_factor * compute_rate_factors(row_counts.input, training.rate_exponent),
        training.output_rate_factor * compute_rate_factors(row_counts.output, training.rate_exponent),
    )
    transformations = [make_optimizer(training.optimizer, training.learning_rate), scale_by_row(row_factors)]
    if config.model.bias_column:
        transformations.append(scale_column(0, BIAS_RATE_FACTORS))
    optimizer = optax.chain(*transformations)
    if is_sgd:
        return TrainingPlan(config, objective, optimizer, "separate", pad_columns=config.model.loss == "negative")
    return TrainingPlan(config, objective, optimizer)
