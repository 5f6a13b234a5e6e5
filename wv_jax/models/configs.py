"""Each model's settings and their defaults. None means that the value is resolved from the corpus or the backend.

This module imports neither JAX nor NumPy, because every command reads these defaults when it starts.
"""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from wv_jax.errors import InputError, require_choice, require_range
from wv_jax.settings import require_settings
from wv_jax.text.files import PathLike
from wv_jax.training.config import ExecutionConfig
from wv_jax.training.optimizers import Optimizer, check_optimizer

if TYPE_CHECKING:
    from wv_jax.text.tokenizer import Tokenizer
    from wv_jax.text.vocabulary import Word
    from wv_jax.vectors.embeddings import Embeddings

MAX_BILM_DIM = 4096


@dataclass(frozen=True, kw_only=True)
class Config:
    """The base of all groups of settings. It checks the range of each numeric one."""

    def __post_init__(self) -> None:
        require_settings(**vars(self))

    def with_defaults(self, **defaults: Any) -> Self:
        """Returns a copy in which each setting that is None takes its value from `defaults`, if it has one there."""
        unset = {name for name, value in vars(self).items() if value is None}
        return dataclasses.replace(self, **{name: value for name, value in defaults.items() if name in unset})


@dataclass(frozen=True, kw_only=True)
class CorpusConfig(Config):
    """The keyword arguments of `Corpus.read`."""

    tokenizer: PathLike | Tokenizer = "words"
    min_count: int = 5
    max_vocab: int | None = None
    unknown: str | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True, kw_only=True)
class ObjectiveConfig(Config):
    """The settings of every objective.

    Attributes:
        dim: The length of a vector.
        batch_size: The maximum number of tokens or pairs in a step.
        execution: The sizes in which work is sent to the device.
    """

    dim: int = 100
    batch_size: int | None = None
    execution: ExecutionConfig | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.execution, ExecutionConfig | None):
            raise InputError(f"execution must be an ExecutionConfig, not {self.execution!r:.80}")

    def get_execution(self) -> ExecutionConfig:
        return self.execution or ExecutionConfig.for_backend()


@dataclass(frozen=True, kw_only=True)
class Word2VecConfig(ObjectiveConfig):
    """The settings of skip-gram and CBOW.

    Attributes:
        window: The number of context words on either side. A window longer than any line means the whole line.
        negative: The number of negative samples per example.
        sample: The subsampling threshold. 0 keeps every token.
        loss: "negative" for negative sampling, or "softmax".
        dynamic_window: Whether each token's window is uniform over 1 to `window`.
        noise_power: Negative samples are drawn in proportion to count**noise_power.
        shared_negatives: The number of samples that a block shares. Their total weight follows from `negative`.
        bias_column: Whether column 0 is initialized as a bias, which `train` gives a lower learning rate.
    """

    window: int = 5
    negative: int = 5
    sample: float | None = None
    loss: str = "negative"
    dynamic_window: bool = True
    noise_power: float = 0.75
    shared_negatives: int | None = None
    bias_column: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("loss", self.loss, ["negative", "softmax"])
        if self.loss == "negative":
            require_range("negative", self.negative, 1)


@dataclass(frozen=True, kw_only=True)
class FastTextConfig(Word2VecConfig):
    """Skip-gram's settings, and those of the character n-grams.

    Attributes:
        min_n: The length of the shortest n-gram.
        max_n: The length of the longest n-gram.
        buckets: The number of hash buckets.
        ngram_fraction: In a step, a word is the mean of about this fraction of its rows, drawn at random.
    """

    noise_power: float = 0.5
    min_n: int = 3
    max_n: int = 6
    buckets: int = 2_000_000
    ngram_fraction: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("max_n", self.max_n, self.min_n)


@dataclass(frozen=True, kw_only=True)
class GloveConfig(ObjectiveConfig):
    """The settings of GloVe.

    Attributes:
        window: The number of context words on either side.
        weighting: How a pair's count depends on its distance: "flat", "linear" or "harmonic".
        x_max: The count from which a pair has full weight.
        thinning: Pairs with a lower weight are visited in only some epochs and weighted up. 0 visits all.
    """

    window: int = 10
    weighting: str = "harmonic"
    x_max: float = 10.0
    thinning: float = 0.25


@dataclass(frozen=True, kw_only=True)
class BiLMConfig(ObjectiveConfig):
    """Each direction of a biLM is `depth` LSTMs of width `dim` / 2."""

    dim: int = 256
    depth: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("dim", self.dim, 2, MAX_BILM_DIM)
        if self.dim % 2:
            raise InputError(f"dim must be even for bilm, whose two directions get half each, not {self.dim}")


@dataclass(frozen=True, kw_only=True)
class PpmiSvdConfig(Config):
    """The keyword arguments of `ppmi_svd`."""

    dim: int = 100
    window: int = 5
    weighting: str = "linear"
    smoothing: float = 0.75
    shift: float = 1.0
    power: float = 0.5
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class LsaConfig(Config):
    """The keyword arguments of `lsa`."""

    dim: int = 100
    weighting: str = "tf-idf"
    power: float = 1.0
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Config):
    """The settings of gradient descent. `learning_rate` is the rate of a named optimizer; the rest go to `fit`."""

    optimizer: Optimizer = "sgd"
    learning_rate: float | None = None
    epochs: int | None = None
    seed: int = 0
    devices: int | None = None
    checkpoint: PathLike | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_optimizer(self.optimizer, self.learning_rate)


@dataclass(frozen=True, kw_only=True)
class Word2VecTrainingConfig(TrainingConfig):
    """Adds the settings that give rows their own learning rates.

    Attributes:
        rate_exponent: A row's rate is proportional to frequency**-rate_exponent, with `learning_rate` as the mean
            over tokens. 0 gives all rows one rate.
        input_rate_factor: Multiplies the rate of the input table. Under SGD its default makes up for averaging.
        output_rate_factor: Multiplies the rate of the output table.
    """

    rate_exponent: float | None = None
    input_rate_factor: float | None = None
    output_rate_factor: float | None = None


@dataclass(frozen=True, kw_only=True)
class WarmStartConfig(Config):
    """The vectors to start from, and the words whose vectors stay constant (True for all of them)."""

    init: PathLike | Embeddings | None = None
    freeze: Iterable[Word] | bool = False

    def __post_init__(self) -> None:
        if isinstance(self.freeze, str):
            raise InputError("freeze takes True or a list of words")
        vars(self)["freeze"] = tuple(self.freeze) if isinstance(self.freeze, Iterable) else bool(self.freeze)
        if self.init is None and self.freeze:
            raise InputError("freeze needs vectors to start from; give them as init")
