"""The sizes in which work is sent to a device."""

from dataclasses import dataclass

lazy import jax

from wv_jax.errors import require_range
from wv_jax.settings import require_settings

MIN_STEPS_PER_EPOCH = 250


@dataclass(frozen=True, kw_only=True)
class ExecutionConfig:
    """All that differs between training on a CPU and on an accelerator. The defaults are a CPU's.

    Attributes:
        batch_size: The maximum number of tokens in a skip-gram or CBOW step. Other models scale it by a constant,
            and a model's own `batch_size` setting overrides it.
        block_size: The minimum number of consecutive tokens that are scored against each other.
        tokens_per_dispatch: The number of corpus tokens that a device processes without returning to Python.
    """

    batch_size: int = 3072
    block_size: int = 24
    tokens_per_dispatch: int = 1 << 19

    def __post_init__(self) -> None:
        require_settings(batch_size=self.batch_size)
        require_range("block_size", self.block_size, 2, 4096)
        require_range("tokens_per_dispatch", self.tokens_per_dispatch, 1, 1 << 28)

    @classmethod
    def for_backend(cls, backend: str | None = None) -> ExecutionConfig:
        """Returns the defaults for `backend` ("cpu", "gpu" or "tpu"), or for JAX's default backend."""
        if (backend or jax.default_backend()) == "cpu":
            return cls()
        return cls(batch_size=16_384, block_size=32, tokens_per_dispatch=1 << 22)


def compute_items_per_step(batch_size: int, epoch_token_count: float, tokens_per_item: int = 1) -> int:
    """Computes the number of items (blocks, bundles or pairs) in a step.

    A small corpus gets fewer, so that an epoch has at least MIN_STEPS_PER_EPOCH steps. That number is a power of
    two, so that corpora of similar size share a compiled program.

    Args:
        batch_size: The maximum number of tokens in a step.
        epoch_token_count: The expected number of tokens in an epoch.
        tokens_per_item: The number of tokens in an item.
    """
    corpus_limit = max(int(epoch_token_count / (MIN_STEPS_PER_EPOCH * tokens_per_item)), 1)
    item_count = max(batch_size // tokens_per_item, 1)
    return item_count if item_count <= corpus_limit else 1 << (corpus_limit.bit_length() - 1)
