"""SGNS on explicit (word, context) pairs, such as dependency contexts (Levy and Goldberg, 2014)."""

from collections.abc import Iterable

import jax
import jax.numpy as jnp
import numpy as np

from wv_jax.errors import InputError
from wv_jax.losses.logistic import negative_sampling_loss
from wv_jax.losses.word2vec import Params
from wv_jax.models.configs import Word2VecConfig
from wv_jax.nn.tables import init_word2vec_tables
from wv_jax.sampling.frequencies import build_alias_table, compute_noise_distribution
from wv_jax.sampling.pairs import PairSampler
from wv_jax.text.corpus import Corpus
from wv_jax.text.vocabulary import Vocabulary, Word, rank
from wv_jax.training.config import ExecutionConfig, compute_items_per_step
from wv_jax.training.objective import Objective
from wv_jax.vectors.embeddings import Embeddings


def skipgram_pairs(
    pairs: Iterable[tuple[Word, Word]],
    *,
    dim: int = Word2VecConfig.dim,
    negative: int = Word2VecConfig.negative,
    batch_size: int | None = None,
    execution: ExecutionConfig | None = None,
) -> Objective:
    """Builds the SGNS objective over explicit pairs. Words and contexts have separate vocabularies.

    Args:
        pairs: (word, context) pairs.
        dim: The length of a vector.
        negative: The number of negative samples per pair.
        batch_size: The maximum number of pairs in a step.
        execution: The sizes in which work is sent to the device.

    Returns:
        An objective over `Params`. In its result, `metadata["contexts"]` names the rows of the output table.
    """
    execution = Word2VecConfig(dim=dim, negative=negative, batch_size=batch_size, execution=execution).get_execution()
    corpus = Corpus.read(map(convert_pair, pairs), min_count=1)
    words, word_ids = extract_vocabulary(corpus, corpus.ids[0::2])
    contexts, context_ids = extract_vocabulary(corpus, corpus.ids[1::2])
    noise_table = build_alias_table(compute_noise_distribution(contexts.counts))
    pairs_per_step = compute_items_per_step(batch_size or execution.batch_size, len(word_ids))
    sampler = PairSampler(word_ids, context_ids, noise_table, negative, pairs_per_step, execution.tokens_per_dispatch)

    def init_params(rng: np.random.Generator) -> Params:
        return init_word2vec_tables(rng, len(words), len(contexts), dim)

    def make_embeddings(params: Params) -> Embeddings:
        metadata = {"contexts": list(contexts.words)}
        return Embeddings(words, params.input, tables={"output": params.output}, metadata=metadata)

    return Objective(init_params, sampler, compute_loss, jnp.sum, make_embeddings)


def compute_loss(rows: Params, weights: jax.Array) -> jax.Array:
    return weights @ jax.vmap(negative_sampling_loss)(rows.input, rows.output)


def convert_pair(pair: tuple[Word, Word]) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise InputError(f"expected a (word, context) pair, not {pair!r:.80}")
    return str(pair[0]), str(pair[1])


def extract_vocabulary(corpus: Corpus, ids: np.ndarray) -> tuple[Vocabulary, np.ndarray]:
    """Returns the vocabulary of only these `ids`, and their indices in it."""
    counts = np.bincount(ids)
    order = rank(counts)
    used_ids = order[: np.count_nonzero(counts)]
    vocabulary = Vocabulary([corpus.vocabulary.words[i] for i in used_ids], counts[used_ids])
    return vocabulary, np.argsort(order).astype(np.int32)[ids]
