"""CBOW (Mikolov et al., 2013): predict the center word from the mean of its context."""

from typing import Any

from wv_jax.losses.output_layers import center_sampling_loss, center_softmax_loss
from wv_jax.losses.word2vec import Params
from wv_jax.models import word2vec
from wv_jax.models.configs import Word2VecConfig
from wv_jax.models.gradient_model import GradientModelSpec, TrainingPlan, compose_loss
from wv_jax.models.registry import RunConfig
from wv_jax.nn.input_encoders import average_contexts
from wv_jax.sampling.frequencies import compute_kept_counts
from wv_jax.sampling.windows import ContextWindows
from wv_jax.text.corpus import Corpus
from wv_jax.training.objective import Objective

OUTPUT_LAYERS = {"negative": center_sampling_loss, "softmax": center_softmax_loss}
MAX_NEGATIVE_WEIGHT = 20  # The number of word2vec's draws that one shared negative sample stands for.
MIN_SAMPLE = 1e-4
REFERENCE_RATE = 0.05


def cbow(corpus: Corpus, **settings: Any) -> Objective:
    """Builds the CBOW objective. An example is one center word.

    Args:
        corpus: The token ids.
        **settings: The fields of `Word2VecConfig`.

    Returns:
        An objective over `Params`.
    """
    return make_objective(corpus, Word2VecConfig(**settings))[1]


def make_objective(corpus: Corpus, config: Word2VecConfig) -> tuple[Word2VecConfig, Objective]:
    effective = word2vec.resolve_window(corpus, config)
    block_size = config.get_execution().block_size
    negatives_per_token = config.negative / MAX_NEGATIVE_WEIGHT
    config = word2vec.resolve_sampling(
        corpus, config, block_size=block_size, negatives_per_token=negatives_per_token, min_sample=MIN_SAMPLE
    )
    windows = ContextWindows(effective.window, effective.dynamic_window, config.negative)
    sampler = word2vec.make_block_sampler(corpus, config, windows, block_size, margin=effective.window)
    loss = compose_loss(average_contexts, OUTPUT_LAYERS[config.loss])
    return config, word2vec.assemble_objective(corpus, config, sampler, loss)


def choose_sgd_defaults(corpus: Corpus) -> word2vec.SgdDefaults:
    return word2vec.choose_sgd_defaults(
        corpus, rate_scale=0.24, max_rate=0.1, output_rate_factor=0.7, large_corpus_epochs=3
    )


def make_plan(corpus: Corpus, config: RunConfig) -> TrainingPlan:
    is_sgd = word2vec.is_plain_sgd(config.training.optimizer)
    config = word2vec.resolve_training(config, is_sgd, choose_sgd_defaults(corpus), REFERENCE_RATE)
    model, objective = make_objective(corpus, config.model)
    counts = compute_kept_counts(corpus.vocabulary.counts, model.sample)
    # The gradient of a mean is divided among its rows. word2vec's own update omits that division.
    input_rate_factor = 2 * (word2vec.resolve_window(corpus, model).window + 1)
    return word2vec.assemble_plan(
        config._replace(model=model), objective, is_sgd, Params(counts, counts), input_rate_factor
    )


SPEC = GradientModelSpec(make_plan)
