"""GloVe (Pennington, Socher and Manning, 2014)."""

import dataclasses
import functools
from typing import Any

import numpy as np
import optax

from wv_jax.losses.glove import GloveParams, glove_loss
from wv_jax.models.configs import GloveConfig
from wv_jax.models.gradient_model import GradientModelSpec, TrainingPlan, count_examples, resolve_learning_rate
from wv_jax.models.registry import RunConfig
from wv_jax.nn.tables import init_uniform_table
from wv_jax.sampling.cooccurrences import BUNDLE_SIZE, CooccurrenceSampler
from wv_jax.text.cooccurrence import count_cooccurrences
from wv_jax.text.corpus import Corpus
from wv_jax.training.objective import Objective
from wv_jax.training.optimizers import make_optimizer
from wv_jax.vectors.embeddings import Embeddings

ADAGRAD_RATE = 0.12


def glove(corpus: Corpus, **settings: Any) -> Objective:
    """Builds the GloVe objective. An example is one pair of words that co-occur.

    Args:
        corpus: The token ids.
        **settings: The fields of `GloveConfig`.

    Returns:
        An objective over `GloveParams`. A word's vector is the sum of its two rows.
    """
    return make_objective(corpus, GloveConfig(**settings))[1]


def make_objective(corpus: Corpus, config: GloveConfig) -> tuple[GloveConfig, Objective]:
    execution = config.get_execution()
    word_count = len(corpus.vocabulary)
    sampler = CooccurrenceSampler(
        count_cooccurrences(corpus, window=config.window, weighting=config.weighting),
        x_max=config.x_max,
        thinning=config.thinning,
        batch_size=config.batch_size or execution.batch_size,
        pairs_per_stack=execution.tokens_per_dispatch,
        word_count=corpus.tokens_read,
    )

    def init_params(rng: np.random.Generator) -> GloveParams:
        tables = [init_uniform_table(rng, word_count, config.dim, 1 / config.dim) for _ in range(2)]
        return GloveParams(*tables, *np.zeros((2, word_count), np.float32))

    def make_embeddings(params: GloveParams) -> Embeddings:
        return Embeddings(corpus.vocabulary, np.add(params.input, params.output), corpus.tokenizer, params._asdict())

    loss = functools.partial(glove_loss, x_max=config.x_max)
    objective = Objective(init_params, sampler, loss, count_examples, make_embeddings)
    return dataclasses.replace(config, batch_size=sampler.bundles_per_step * BUNDLE_SIZE), objective


def glove_adagrad(learning_rate: float = 0.05) -> optax.GradientTransformation:
    """Builds the C tool's optimizer, which adds the squared update to an accumulator of 1.

    Args:
        learning_rate: The initial rate of the vectors. The biases have a rate of 1.

    Returns:
        An optimizer for `GloveParams`.
    """
    vectors = optax.adagrad(1.0, initial_accumulator_value=learning_rate**-2, eps=0)
    biases = optax.adagrad(1.0, initial_accumulator_value=1.0, eps=0)
    return optax.partition({"vector": vectors, "bias": biases}, GloveParams("vector", "vector", "bias", "bias"))


def make_plan(corpus: Corpus, config: RunConfig) -> TrainingPlan:
    training = resolve_learning_rate(config.training, adagrad=ADAGRAD_RATE)
    model, objective = make_objective(corpus, config.model)
    config = config._replace(model=model, training=training)
    if training.optimizer == "adagrad":
        return TrainingPlan(config, objective, glove_adagrad(training.learning_rate), "summed", pad_columns=True)
    return TrainingPlan(config, objective, make_optimizer(training.optimizer, training.learning_rate))


SPEC = GradientModelSpec(make_plan, vector_tables=("input", "output"))
