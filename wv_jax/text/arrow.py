"""Splitting and numbering tokens by the million, in Arrow."""

import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wv_jax.errors import InputError
from wv_jax.text.tokenizer import Tokens

NO_TOKEN = pa.scalar(None, pa.string())


def plain_words(chunks: pa.Array) -> pa.Array:
    bare = pc.ascii_trim(chunks, string.punctuation)
    return pc.if_else(pc.ascii_is_alnum(bare), pc.ascii_lower(bare), NO_TOKEN)


def printable(chunks: pa.Array) -> pa.Array:
    return pc.if_else(pc.ascii_is_printable(chunks), chunks, NO_TOKEN)


def tokenize_by_chunk(
    text: str, tokenize: Callable[[str], list[str]], shortcut: Callable[[pa.Array], pa.Array]
) -> Tokens:
    """Split at ASCII spaces, then tokenize each distinct chunk once."""
    lines = pc.ascii_split_whitespace(pc.split_pattern(pa.array([text], pa.string()), "\n").flatten())
    chunks = pc.dictionary_encode(lines.flatten())

    joined = shortcut(chunks.dictionary)
    hard = joined.is_null()
    solved = [" ".join(tokenize(chunk)) for chunk in chunks.dictionary.filter(hard).to_pylist()]
    joined = pc.replace_with_mask(joined, hard, pa.array(solved, pa.string()))
    parts = pc.split_pattern(pc.if_else(pc.equal(joined, ""), NO_TOKEN, joined), " ")
    words = pc.dictionary_encode(parts.flatten())

    expanded = pa.ListArray.from_arrays(parts.offsets, words.indices).take(chunks.indices)
    ends = expanded.offsets.to_numpy()[lines.offsets.to_numpy()[1:-1]]
    return Tokens(words.dictionary.to_pylist(), expanded.flatten().to_numpy(), ends)


def number_sequences(sequences: Sequence[Any]) -> Tokens:
    """Lines that are already lists of strings or of integer ids. An id is known by its decimal spelling."""
    try:
        lines = pa.array(sequences)
        tokens = lines.flatten()
    except (pa.ArrowException, AttributeError, OverflowError, TypeError, UnicodeError) as error:
        raise InputError(f"lines must be all strings, all token lists or all id lists: {error}") from error
    if not len(tokens):
        return Tokens([], np.empty(0, np.int32), np.zeros(len(sequences), np.int64))
    if tokens.null_count or lines.null_count:
        raise InputError("a line or a token is None")
    if not (pa.types.is_string(tokens.type) or pa.types.is_integer(tokens.type)):
        raise InputError(f"tokens must be strings or integers, not {tokens.type}")
    coded = pc.dictionary_encode(tokens)
    distinct = coded.dictionary.cast(pa.string()).to_pylist()
    return Tokens(distinct, coded.indices.to_numpy(), lines.offsets.to_numpy()[1:])
