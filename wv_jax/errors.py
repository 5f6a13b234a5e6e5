"""What the library raises when the fault is in its input and not in its code."""

import importlib
import numbers
import warnings
from collections.abc import Collection
from typing import Any


class WvError(Exception):
    """The base of every error whose message is meant for a user."""


class InputError(WvError, ValueError):
    """A file, text or setting that cannot be used."""


class UnknownWordError(WvError, KeyError):
    """A word that has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes


class DivergenceError(WvError, FloatingPointError):
    """Training made the model worse than an untrained one."""


class WvWarning(UserWarning):
    """The result is usable, but not all that the user may expect."""


def warn(message: str) -> None:
    warnings.warn(message, WvWarning, stacklevel=3)


def how_to_install(extra: str) -> str:
    return f'in a clone of wv-jax, run: pip install ".[{extra}]"'


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise WvError(f"this needs {error.name}; {how_to_install(extra)}") from error


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def require_range(name: str, value: float, least: float, most: float = float("inf")) -> None:
    """Integer bounds ask for an integer."""
    if not isinstance(value, numbers.Integral if isinstance(least, int) else numbers.Real):
        raise InputError(f"{name} must be a {'whole ' if isinstance(least, int) else ''}number, not {value!r}")
    if not least <= value <= most:
        bounds = f"at least {least:,}" if most == float("inf") else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {bounds}, not {value:,}")
