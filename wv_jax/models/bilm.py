"""A bidirectional LSTM language model in the manner of ELMo (Peters et al., 2018)."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from wv_jax.encoders.bilm import BiLM, table_name
from wv_jax.losses.language_model import bidirectional_loss
from wv_jax.losses.word2vec import Params
from wv_jax.models import fasttext
from wv_jax.models.configs import BiLMConfig
from wv_jax.models.gradient_model import GradientModelSpec, TrainingPlan, count_examples, resolve_learning_rate
from wv_jax.models.registry import RunConfig
from wv_jax.nn.input_encoders import NgramBags, average_ngrams
from wv_jax.nn.lstm import Lstm, bilm_states, init_lstm
from wv_jax.nn.tables import init_word2vec_tables
from wv_jax.sampling.blocks import BlockLayout, BlockSampler
from wv_jax.sampling.ngram_bags import NgramSampler, build_bag_index
from wv_jax.sampling.windows import make_adjacent_targets
from wv_jax.text.corpus import Corpus, require_contexts
from wv_jax.text.ngrams import Ngrams
from wv_jax.training.config import compute_items_per_step
from wv_jax.training.objective import Objective, PaddedSampler, Stack
from wv_jax.training.optimizers import make_optimizer
from wv_jax.training.step import Mode

NGRAMS = Ngrams(3, 4)
BLOCK_SIZE = 32
NEGATIVES_PER_BLOCK = 16
TOKEN_COST = 3  # The factor by which the default batch is smaller than skip-gram's.


class BiLMParams(NamedTuple):
    """The input and output tables, and the forward and backward stacks of LSTMs."""

    tables: Params
    stacks: tuple[list[Lstm], list[Lstm]]


def bilm(corpus: Corpus, **settings: Any) -> Objective:
    """Builds the objective of a bidirectional language model. An example is one prediction.

    Args:
        corpus: The token ids.
        **settings: The fields of `BiLMConfig`.

    Returns:
        An objective whose result is a `BiLM`.
    """
    return make_objective(corpus, BiLMConfig(**settings))[1]


def compute_loss(rows: BiLMParams, bags: NgramBags) -> jax.Array:
    inputs, targets = average_ngrams(rows.tables.input, bags)
    hidden = bilm_states(rows.stacks, inputs, targets.lines)[-1]
    return bidirectional_loss(hidden, rows.tables.output, targets)


def make_objective(corpus: Corpus, config: BiLMConfig) -> tuple[BiLMConfig, Objective]:
    require_contexts(corpus)
    execution = config.get_execution()
    width = config.dim // 2
    batch_size = config.batch_size or execution.batch_size // TOKEN_COST
    layout = BlockLayout(
        BLOCK_SIZE, 0, NEGATIVES_PER_BLOCK, compute_items_per_step(batch_size, len(corpus.ids), BLOCK_SIZE)
    )
    blocks = BlockSampler(
        corpus, layout, make_adjacent_targets, sample=0, noise_power=1, tokens_per_stack=execution.tokens_per_dispatch
    )
    index = build_bag_index(corpus.vocabulary, NGRAMS)
    sampler = NgramSampler(blocks, index, corpus.vocabulary.counts)

    def init_params(rng: np.random.Generator) -> BiLMParams:
        forward, backward = ([init_lstm(rng, width) for _ in range(config.depth)] for _ in range(2))
        tables = init_word2vec_tables(rng, index.row_count, len(corpus.vocabulary), width)
        return BiLMParams(tables, (forward, backward))

    def sample_stacks(rng: np.random.Generator) -> Iterator[Stack]:
        dense_stack = [Lstm(None, None, None)] * config.depth
        for stack in sampler(rng):
            ids = BiLMParams(stack.batches.ids, (dense_stack, dense_stack))
            yield stack._replace(batches=stack.batches._replace(ids=ids))

    def make_embeddings(params: BiLMParams) -> BiLM:
        static = fasttext.make_embeddings(corpus, NGRAMS, index, params.tables).transformed(lambda t: np.tile(t, 2))
        weights = {
            table_name(direction, layer, part): np.asarray(array)
            for direction, stack in enumerate(params.stacks)
            for layer, lstm in enumerate(stack)
            for part, array in lstm._asdict().items()
        }
        metadata = {**static.metadata, "depth": config.depth}
        return BiLM(static.vocabulary, static.vectors, static.tokenizer, {**static.tables, **weights}, metadata)

    objective = Objective(init_params, PaddedSampler(sample_stacks), compute_loss, count_examples, make_embeddings)
    return dataclasses.replace(config, batch_size=layout.blocks_per_step * BLOCK_SIZE), objective


def make_plan(corpus: Corpus, config: RunConfig) -> TrainingPlan:
    training = resolve_learning_rate(config.training)
    model, objective = make_objective(corpus, config.model)
    optimizer = make_optimizer(training.optimizer, training.learning_rate)
    mode: Mode | None = "summed" if training.optimizer == "adam" else None
    return TrainingPlan(config._replace(model=model, training=training), objective, optimizer, mode)


SPEC = GradientModelSpec(make_plan)
