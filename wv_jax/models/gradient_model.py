"""How `train` runs a model that is fitted by gradient descent."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import optax

from wv_jax.models.configs import TrainingConfig
from wv_jax.models.registry import RunConfig
from wv_jax.models.warm_start import WarmStart
from wv_jax.text.corpus import Corpus
from wv_jax.training.checkpoints import DEFAULTED, read_defaulted_settings
from wv_jax.training.loop import fit
from wv_jax.training.objective import LossFunction, Objective, PyTree
from wv_jax.training.optimizers import DEFAULT_LEARNING_RATES
from wv_jax.training.progress import Callback
from wv_jax.training.step import Mode
from wv_jax.vectors.checksum import checksum
from wv_jax.vectors.embeddings import Embeddings

MIN_TOKENS_PER_REPLICA = 100_000_000  # Replicas cost quality, and one accelerator trains on fewer in seconds.
MAX_DEFAULT_REPLICAS = 16

type InputEncoder = Callable[[PyTree, PyTree], tuple[jax.Array, PyTree]]
type OutputLayer = Callable[[jax.Array, jax.Array, PyTree], jax.Array]


def compose_loss(input_encoder: InputEncoder, output_layer: OutputLayer) -> LossFunction:
    """Builds the loss over gathered `Params` from an encoder of `nn.input_encoders` and a layer of `losses`."""

    def compute_loss(rows: PyTree, data: PyTree) -> jax.Array:
        hidden, targets = input_encoder(rows.input, data)
        return output_layer(hidden, rows.output, targets)

    return compute_loss


def count_examples(data: PyTree) -> jax.Array:
    return data.example_count


class TrainingPlan(NamedTuple):
    """The resolved settings of a run, and what they describe. `mode` and `pad_columns` go to `fit`."""

    config: RunConfig
    objective: Objective
    optimizer: optax.GradientTransformation
    mode: Mode | None = None
    pad_columns: bool = False


class GradientModelSpec(NamedTuple):
    """`make_plan` resolves a model's defaults. `vector_tables` names the tables whose sum is a word's vector."""

    make_plan: Callable[[Corpus, RunConfig], TrainingPlan]
    vector_tables: tuple[str, ...] = ("input",)

    def train(self, name: str, corpus: Corpus, config: RunConfig, callback: Callback) -> Embeddings:
        plan = self.make_plan(corpus, resolve_common_defaults(corpus, config))
        training = plan.config.training
        warm_start = None
        if config.warm_start and isinstance(config.warm_start.init, Embeddings):
            init = config.warm_start.init
            warm_start = WarmStart(init, corpus.vocabulary, self.vector_tables, config.warm_start.freeze)
        params, losses = fit(
            plan.objective,
            plan.optimizer,
            epochs=training.epochs,
            seed=training.seed,
            mode=plan.mode,
            pad_columns=plan.pad_columns,
            devices=training.devices,
            start=warm_start.copy_rows if warm_start else None,
            frozen=warm_start.get_frozen_masks if warm_start else None,
            checkpoint=training.checkpoint,
            identity=training.checkpoint and describe_identity(name, corpus, config, plan.config, warm_start),
            callback=callback,
        )
        embeddings = plan.objective.embeddings(params)
        if warm_start:
            embeddings = warm_start.add_unseen_words(embeddings)
        resolved = {"settings": plan.config.describe_settings(), "execution": vars(plan.config.model.execution)}
        return dataclasses.replace(embeddings, metadata={**resolved, **embeddings.metadata, "losses": losses})


def resolve_common_defaults(corpus: Corpus, config: RunConfig) -> RunConfig:
    """A resumed run keeps the defaults that it started with, even if a later release has other ones."""
    checkpoint = config.training.checkpoint
    stored = read_defaulted_settings(checkpoint) if checkpoint is not None else {}
    model = config.model.with_defaults(**stored).with_defaults(execution=config.model.get_execution())
    training = config.training.with_defaults(**stored).with_defaults(devices=choose_device_count(corpus))
    return config._replace(model=model, training=training)


def resolve_learning_rate[Training: TrainingConfig](training: Training, **model_rates: float) -> Training:
    """Sets a named optimizer's default rate. `model_rates` overrides the general one, by optimizer name."""
    if not isinstance(training.optimizer, str):
        return training
    return training.with_defaults(learning_rate=(DEFAULT_LEARNING_RATES | model_rates)[training.optimizer])


def choose_device_count(corpus: Corpus) -> int:
    if jax.default_backend() == "cpu":
        return 1
    replica_count = min(int(corpus.vocabulary.counts.sum()) // MIN_TOKENS_PER_REPLICA, MAX_DEFAULT_REPLICAS)
    return max(min(replica_count // jax.process_count(), jax.local_device_count()), 1)


def describe_identity(
    name: str, corpus: Corpus, given: RunConfig, resolved: RunConfig, warm_start: WarmStart | None
) -> dict[str, Any]:
    """Returns the values that must match those of a checkpoint."""
    corpus_checksum = checksum([corpus.vocabulary.words, corpus.ids, corpus.offsets])
    return {
        "model": name,
        **resolved.describe_settings(),
        "execution": vars(resolved.model.execution),
        "the corpus": f"{len(corpus.ids):,} tokens with checksum {corpus_checksum}",
        "init": warm_start and checksum([warm_start.source.vectors, warm_start.is_frozen]),
        DEFAULTED: [setting for setting, value in given.describe_settings().items() if value is None],
    }
