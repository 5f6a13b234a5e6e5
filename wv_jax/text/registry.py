"""Tokenizers by name, by file and by description."""

import os
from typing import Any

from wv_jax.errors import InputError
from wv_jax.text.files import PathLike, read_json
from wv_jax.text.tokenizer import Tokenizer
from wv_jax.text.words import WhitespaceTokenizer, WordTokenizer

NAMED: dict[str, Tokenizer] = {"words": WordTokenizer(), "whitespace": WhitespaceTokenizer()}


def load_tokenizer(description: PathLike | dict[str, Any] | Tokenizer) -> Tokenizer:
    """`words`, `whitespace`, or a tokenizer.json's path, folder or content. A tokenizer stands for itself."""
    if isinstance(description, str) and description in NAMED:
        return NAMED[description]
    if isinstance(description, dict):
        return from_json(description, "the tokenizer")
    if not isinstance(description, str | os.PathLike):
        return description
    path = os.path.join(description, "tokenizer.json") if os.path.isdir(description) else description
    if isinstance(description, str) and not os.path.exists(path):
        raise InputError(f"tokenizer must be one of {', '.join(NAMED)} or a tokenizer.json, not {description!r}")
    return from_json(read_json(path), path)


def stored_tokenizer(description: str | dict[str, Any]) -> Tokenizer:
    """What `to_json` gave. A string from a file is a name, and never a path to open."""
    return NAMED[description] if isinstance(description, str) else from_json(description, "the stored tokenizer")


def from_json(content: Any, name: PathLike) -> Tokenizer:
    from wv_jax.text.subword.tokenizer import SubwordTokenizer  # Numba is slow to import

    try:
        return SubwordTokenizer(content)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a whole tokenizer.json: {error!r}") from error
