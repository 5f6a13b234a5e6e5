"""The range of each numeric setting, in one place so that a run can check them all before it reads any text."""

import math
from typing import Any

from wv_jax.errors import require_range

# Integer bounds ask for an integer.
RANGES: dict[str, tuple[float, float]] = {
    "batch_size": (1, math.inf),
    "buckets": (1, 2**31 - 1),
    "depth": (1, 8),
    "devices": (1, 256),
    "dim": (1, 10_000),
    "epochs": (1, math.inf),
    "input_rate_factor": (1e-6, 1e4),
    "max_n": (1, 32),
    "max_vocab": (1, math.inf),
    "min_count": (0, math.inf),
    "min_n": (1, 32),
    "negative": (0, 1_000),
    "ngram_fraction": (0.1, 1.0),
    "noise_power": (-1.0, 2.0),
    "output_rate_factor": (1e-6, 1e3),
    "power": (0.0, 1.0),
    "rate_exponent": (0.0, 1.0),
    "sample": (0.0, 1.0),
    "seed": (0, math.inf),
    "shared_negatives": (1, 16_384),
    "shift": (1e-9, 1e9),
    "smoothing": (0.0, 1.0),
    "thinning": (0.0, 1.0),
    "top": (1, math.inf),
    "window": (1, 1_000),
    "x_max": (1e-3, 1e9),
}


def require_settings(**settings: Any) -> None:
    """None leaves a setting to its default."""
    for name, value in settings.items():
        if name in RANGES and value is not None:
            require_range(name, value, *RANGES[name])
