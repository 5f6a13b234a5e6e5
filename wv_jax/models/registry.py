"""The models by name, and the validation of `train`'s settings. This module does not import JAX."""

import dataclasses
import importlib
import os
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from wv_jax.errors import InputError, require_choice, warn
from wv_jax.models.configs import (
    BiLMConfig,
    Config,
    CorpusConfig,
    FastTextConfig,
    GloveConfig,
    LsaConfig,
    PpmiSvdConfig,
    TrainingConfig,
    WarmStartConfig,
    Word2VecConfig,
    Word2VecTrainingConfig,
)
from wv_jax.training.progress import Callback
lazy from wv_jax.text.corpus import Corpus
lazy from wv_jax.vectors.embeddings import Embeddings
lazy from wv_jax.vectors.formats import load

UNRECORDED_SETTINGS = {"tokenizer", "encoding", "checkpoint", "init", "freeze", "execution"}


class RunConfig(NamedTuple):
    """All the settings of a run. A group that does not apply to it is None."""

    model: Any
    training: Any = None
    warm_start: WarmStartConfig | None = None
    corpus: CorpusConfig | None = CorpusConfig()

    def iterate_settings(self) -> Iterator[tuple[str, Any]]:
        for group in (self.corpus, self.model, self.training, self.warm_start):
            yield from vars(group).items() if group else ()

    def describe_settings(self) -> dict[str, Any]:
        """Returns the settings that a saved model records, which include no path."""
        settings = {name: value for name, value in self.iterate_settings() if name not in UNRECORDED_SETTINGS}
        if not isinstance(settings.get("optimizer", ""), str):
            settings["optimizer"] = "custom"
        return settings


class ModelSpec(Protocol):
    """What the module of each model provides as `SPEC`."""

    def train(self, name: str, corpus: Corpus, config: RunConfig, callback: Callback) -> Embeddings:
        """Returns the result, with its resolved "settings" and its "losses" in the metadata."""


class ModelEntry(NamedTuple):
    module: str
    defaults: RunConfig
    supports_hosts: bool = False  # The other models need counts of the whole corpus.

    def load_spec(self) -> ModelSpec:
        return importlib.import_module(f"wv_jax.models.{self.module}").SPEC


MODELS = {
    "skipgram": ModelEntry("skipgram", RunConfig(Word2VecConfig(), Word2VecTrainingConfig(), WarmStartConfig()), True),
    "cbow": ModelEntry("cbow", RunConfig(Word2VecConfig(), Word2VecTrainingConfig(), WarmStartConfig()), True),
    "fasttext": ModelEntry("fasttext", RunConfig(FastTextConfig(), Word2VecTrainingConfig()), True),
    "glove": ModelEntry(
        "glove", RunConfig(GloveConfig(), TrainingConfig(optimizer="adagrad", epochs=15), WarmStartConfig())
    ),
    "bilm": ModelEntry("bilm", RunConfig(BiLMConfig(), TrainingConfig(optimizer="adam", epochs=2))),
    "ppmi-svd": ModelEntry("ppmi", RunConfig(PpmiSvdConfig())),
    "lsa": ModelEntry("lsa", RunConfig(LsaConfig())),
}


def get_default_settings(model: str) -> dict[str, Any]:
    """Returns each setting that `train` takes for `model`, with its default. None is resolved during the run."""
    require_choice("model", model, MODELS)
    return dict(MODELS[model].defaults.iterate_settings())


def parse_settings(model: str, settings: dict[str, Any], reads_corpus: bool) -> RunConfig:
    """Validates `settings` and sorts them into groups. Another model's setting is ignored with a warning."""
    require_choice("model", model, MODELS)
    defaults = MODELS[model].defaults if reads_corpus else MODELS[model].defaults._replace(corpus=None)
    accepted = dict(defaults.iterate_settings())
    if unused := settings.keys() - accepted.keys():
        groups = [group for entry in MODELS.values() for group in (entry.defaults.model, entry.defaults.training)]
        if unknown := unused - {name for group in groups if group for name in vars(group)}:
            raise InputError(f"{model} takes no {', '.join(sorted(unknown))} here; it takes {', '.join(accepted)}")
        warn(f"{model} has no use for {', '.join(sorted(unused))}")
    if settings.get("init") is not None:
        settings = apply_init(settings)
    settings = {name: value for name, value in settings.items() if value is not None}
    return RunConfig._make(group and replace_settings(group, settings) for group in defaults)


def replace_settings[Group: Config](group: Group, settings: dict[str, Any]) -> Group:
    return dataclasses.replace(group, **{name: value for name, value in settings.items() if name in vars(group)})


def apply_init(settings: dict[str, Any]) -> dict[str, Any]:
    """Loads `init`, and takes from it `dim` and, if it was trained here, the defaults of `tokenizer` and `unknown`."""
    init = settings["init"]
    if isinstance(init, str | os.PathLike):
        init = load(init)
    if not isinstance(init, Embeddings):
        raise InputError(f"init must be a path or Embeddings, not {type(init).__name__}")
    if settings.get("dim") not in (None, init.dim):
        raise InputError(f"dim is {settings['dim']} and the vectors of init have {init.dim}")
    inherited = {"tokenizer": init.tokenizer, "unknown": init.vocabulary.unknown} if "settings" in init.metadata else {}
    return inherited | settings | {"init": init, "dim": init.dim}
