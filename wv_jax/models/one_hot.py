"""The representation that dense vectors replace."""

from collections.abc import Iterable

import jax

from wv_jax.text.vocabulary import Vocabulary, Word


def one_hot(vocabulary: Vocabulary, words: Iterable[Word]) -> jax.Array:
    """A row for each word, with a 1 at its id. An unknown word gets the unknown token's row, or zeros.

    Multiplying a row by a (V, N) table gives that word's row of the table.

    >>> one_hot(Vocabulary(["cat", "dog"]), ["dog", "emu"]).tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """
    return jax.nn.one_hot(vocabulary.encode(words), len(vocabulary))
