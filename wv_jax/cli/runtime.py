"""Process-wide settings for commands that train. The library leaves these to its caller."""

import atexit
import contextlib
import gc
import os
from pathlib import Path

import platformdirs

MAX_CPU_DEVICES = 256


def configure_process(device_count: int = 1) -> None:
    """Call this before JAX is imported. Variables that the user has set take precedence."""
    os.environ.setdefault("JAX_NUM_CPU_DEVICES", str(min(max(device_count, 1), MAX_CPU_DEVICES)))
    with contextlib.suppress(OSError):  # Without a writable cache directory, every run compiles.
        enable_compilation_cache()
    gc.set_threshold(200_000)  # Importing JAX allocates many objects and little garbage.
    atexit.register(gc.freeze)


def enable_compilation_cache() -> None:
    # XLA partitions loops for the core count when it compiles, and the cache key omits that count.
    root = Path(os.environ.get("WV_CACHE") or platformdirs.user_cache_dir("wv-jax"))
    directory = root / "compiled" / f"{os.process_cpu_count()}-cores"
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.access(directory, os.W_OK):
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(directory))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
