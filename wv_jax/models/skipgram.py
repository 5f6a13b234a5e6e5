"""Skip-gram (Mikolov et al., 2013): predict each context word from the center word."""

from typing import Any

from wv_jax.losses.output_layers import pair_sampling_loss, pair_softmax_loss
from wv_jax.losses.word2vec import Params
from wv_jax.models import word2vec
from wv_jax.models.configs import Word2VecConfig
from wv_jax.models.gradient_model import GradientModelSpec, TrainingPlan, compose_loss
from wv_jax.models.registry import RunConfig
from wv_jax.nn.input_encoders import use_rows
from wv_jax.sampling.blocks import BlockSampler
from wv_jax.sampling.frequencies import compute_kept_counts
from wv_jax.sampling.windows import PairWindows
from wv_jax.text.corpus import Corpus
from wv_jax.training.objective import Objective

OUTPUT_LAYERS = {"negative": pair_sampling_loss, "softmax": pair_softmax_loss}
BLOCK_SIZE_PER_WINDOW = 3
MAX_NEGATIVE_WEIGHT = 60  # The number of word2vec's draws that one shared negative sample stands for.
MIN_SAMPLE = 1.5e-4
REFERENCE_RATE = 0.035


def skipgram(corpus: Corpus, **settings: Any) -> Objective:
    """Builds the skip-gram objective. An example is one (center, context word) pair.

    Args:
        corpus: The token ids.
        **settings: The fields of `Word2VecConfig`.

    Returns:
        An objective over `Params`, whose loss receives `PairWeights` as its data.
    """
    return make_objective(corpus, Word2VecConfig(**settings))[1]


def make_sampler[Config: Word2VecConfig](
    corpus: Corpus, config: Config, min_sample: float = MIN_SAMPLE, row_cost: int = 1
) -> tuple[Config, BlockSampler]:
    """Returns the resolved settings and the sampler. The arguments are those of `word2vec.resolve_sampling`."""
    effective = word2vec.resolve_window(corpus, config)
    window = effective.window
    block_size = max(config.get_execution().block_size, word2vec.round_up_size(BLOCK_SIZE_PER_WINDOW * window))
    pairs_per_token = window + 1 if effective.dynamic_window else 2 * window
    config = word2vec.resolve_sampling(
        corpus,
        config,
        block_size=block_size,
        negatives_per_token=pairs_per_token * config.negative / MAX_NEGATIVE_WEIGHT,
        min_sample=min_sample,
        row_cost=row_cost,
    )
    windows = PairWindows(window, effective.dynamic_window, config.negative)
    return config, word2vec.make_block_sampler(corpus, config, windows, block_size)


def make_objective(corpus: Corpus, config: Word2VecConfig) -> tuple[Word2VecConfig, Objective]:
    config, sampler = make_sampler(corpus, config)
    loss = compose_loss(use_rows, OUTPUT_LAYERS[config.loss])
    return config, word2vec.assemble_objective(corpus, config, sampler, loss)


def choose_sgd_defaults(corpus: Corpus) -> word2vec.SgdDefaults:
    return word2vec.choose_sgd_defaults(
        corpus, rate_scale=0.16, max_rate=0.06, output_rate_factor=0.6, large_corpus_epochs=4
    )


def make_plan(corpus: Corpus, config: RunConfig) -> TrainingPlan:
    is_sgd = word2vec.is_plain_sgd(config.training.optimizer)
    config = word2vec.resolve_training(config, is_sgd, choose_sgd_defaults(corpus), REFERENCE_RATE)
    model, objective = make_objective(corpus, config.model)
    counts = compute_kept_counts(corpus.vocabulary.counts, model.sample)
    return word2vec.assemble_plan(
        config._replace(model=model), objective, is_sgd, Params(counts, counts), input_rate_factor=1
    )


SPEC = GradientModelSpec(make_plan)
