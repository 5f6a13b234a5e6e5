"""optax's optimizers by name."""

import math

lazy import optax

from wv_jax.errors import InputError, require_choice

type Optimizer = str | optax.GradientTransformation

# Initial learning rates for losses that are summed over a batch.
DEFAULT_LEARNING_RATES = {
    "sgd": 0.025,
    "adagrad": 0.3,
    "adam": 0.01,
    "adamw": 0.01,
    "adamax": 0.02,
    "adabelief": 0.01,
    "amsgrad": 0.01,
    "nadam": 0.01,
    "radam": 0.05,
    "rmsprop": 0.01,
    "yogi": 0.02,
    "lion": 0.02,
    "lamb": 0.05,
    "lars": 3.0,
    "adafactor": 0.1,
    "fromage": 0.05,
    "sm3": 0.3,
}


def check_optimizer(optimizer: Optimizer, learning_rate: float | None) -> None:
    """Raises `InputError` unless `make_optimizer` accepts these arguments. Does not import optax."""
    if isinstance(optimizer, str):
        require_choice("optimizer", optimizer, DEFAULT_LEARNING_RATES)
    elif not hasattr(optimizer, "init") or not hasattr(optimizer, "update"):
        raise InputError(f"optimizer must be a name or an optax optimizer, not {optimizer!r:.80}")
    elif learning_rate is not None:
        raise InputError(f"learning_rate={learning_rate} conflicts with an optax optimizer, which has its own rate")
    if learning_rate is not None and not 0 < learning_rate < math.inf:
        raise InputError(f"learning_rate must be above 0, not {learning_rate}")


def make_optimizer(optimizer: Optimizer, learning_rate: float | None = None) -> optax.GradientTransformation:
    """Builds the named optimizer at `learning_rate` or its default rate. An optax optimizer is returned as it is."""
    check_optimizer(optimizer, learning_rate)
    if not isinstance(optimizer, str):
        return optimizer
    return getattr(optax, optimizer)(learning_rate or DEFAULT_LEARNING_RATES[optimizer])
