"""fastText (Bojanowski et al., 2017): skip-gram in which a word is the mean of its own row and its n-grams' rows."""

import functools
from typing import Any

import numpy as np

from wv_jax.losses.word2vec import Params
from wv_jax.models import skipgram, word2vec
from wv_jax.models.configs import FastTextConfig
from wv_jax.models.gradient_model import GradientModelSpec, TrainingPlan, compose_loss
from wv_jax.models.registry import RunConfig
from wv_jax.nn.input_encoders import average_ngrams
from wv_jax.sampling.frequencies import compute_kept_counts
from wv_jax.sampling.ngram_bags import BagIndex, NgramSampler, build_bag_index
from wv_jax.text.corpus import Corpus
from wv_jax.text.ngrams import Ngrams
from wv_jax.training.objective import Objective
from wv_jax.vectors.composing import mean_of_parts
from wv_jax.vectors.embeddings import Embeddings

MIN_SAMPLE = 1e-4
ROW_COST = 5  # A smaller batch keeps the n-gram rows of a step in the cache.
MIN_TOKENS_FOR_NGRAM_SAMPLING = 4_000_000
LARGE_CORPUS_NGRAM_FRACTION = 0.5
REFERENCE_RATE = 0.033
SGD_DEFAULTS = word2vec.SgdDefaults(0.033, rate_exponent=0.25, output_rate_factor=1.0)
TYPICAL_WORD = "x" * 7


def fasttext(corpus: Corpus, **settings: Any) -> Objective:
    """Builds the fastText objective. An example is one (center, context word) pair.

    Args:
        corpus: The token ids.
        **settings: The fields of `FastTextConfig`.

    Returns:
        An objective over `Params`, whose result has a vector for any word.
    """
    config = FastTextConfig(**settings)
    return make_objective(corpus, config, build_bag_index(corpus.vocabulary, get_ngrams(config)))[1]


def get_ngrams(config: FastTextConfig) -> Ngrams:
    return Ngrams(config.min_n, config.max_n, config.buckets)


def make_objective(corpus: Corpus, config: FastTextConfig, index: BagIndex) -> tuple[FastTextConfig, Objective]:
    config, blocks = skipgram.make_sampler(corpus, config, MIN_SAMPLE, ROW_COST)
    kept_counts = compute_kept_counts(corpus.vocabulary.counts, config.sample)
    sampler = NgramSampler(blocks, index, kept_counts, config.ngram_fraction or 1)
    loss = compose_loss(average_ngrams, skipgram.OUTPUT_LAYERS[config.loss])
    objective = word2vec.assemble_objective(corpus, config, sampler, loss, index.row_count)
    return config, objective._replace(embeddings=functools.partial(make_embeddings, corpus, get_ngrams(config), index))


def make_embeddings(corpus: Corpus, ngrams: Ngrams, index: BagIndex, params: Params) -> Embeddings:
    """Averages each word's rows. The tables `ngrams` and `buckets` hold only the buckets that were trained."""
    input_table = np.asarray(params.input)
    vectors = mean_of_parts(index.rows, index.sizes, input_table)
    ngram_table = input_table[index.bucket_rows]
    ngram_table.flags.writeable = False  # Otherwise Embeddings copies it.
    tables = {"output": params.output, "ngrams": ngram_table, "buckets": index.buckets}
    return Embeddings(corpus.vocabulary, vectors, corpus.tokenizer, tables, {"ngrams": ngrams._asdict()})


def make_plan(corpus: Corpus, config: RunConfig) -> TrainingPlan:
    is_sgd = word2vec.is_plain_sgd(config.training.optimizer)
    config = word2vec.resolve_training(config, is_sgd, SGD_DEFAULTS, REFERENCE_RATE)
    ngrams = get_ngrams(config.model)
    index = build_bag_index(corpus.vocabulary, ngrams)
    is_large = corpus.vocabulary.counts.sum() >= MIN_TOKENS_FOR_NGRAM_SAMPLING
    model = config.model.with_defaults(ngram_fraction=LARGE_CORPUS_NGRAM_FRACTION if is_large else 1.0)
    model, objective = make_objective(corpus, model, index)
    counts = compute_kept_counts(corpus.vocabulary.counts, model.sample)
    row_counts = Params(np.bincount(index.rows, np.repeat(counts, index.sizes)), counts)
    # The gradient of a mean is divided among its rows. fastText's own update omits that division.
    input_rate_factor = 1 + len(ngrams.spell(TYPICAL_WORD))
    return word2vec.assemble_plan(config._replace(model=model), objective, is_sgd, row_counts, input_rate_factor)


SPEC = GradientModelSpec(make_plan)
