"""A new loss in twenty lines: least squares in place of SGNS's logistic loss, under any optax optimizer."""

import jax.numpy as jnp
import optax
from common import Experiment

import wv_jax as wv


def squares(rows, weights):
    scores = jnp.einsum("bid,bjd->bij", rows.input, rows.output)
    return jnp.sum(weights.positive * (scores - 1) ** 2 + weights.negative * (scores + 1) ** 2) / 4


run = Experiment(__doc__, optimizer="adagrad", rate=0.2)
usual = wv.skipgram(wv.Corpus.read(run.lines()), dim=run.settings.get("dim", 100))
optimizer = getattr(optax, run.options.optimizer)(float(run.options.rate))
pairs, questions = wv.read_pairs(run.file("wordsim353")), wv.read_questions(run.file("google-analogies"))

rows, curves = [], {}
for name, objective in {"logistic": usual, "squares": usual._replace(loss=squares)}.items():
    params, curves[name] = wv.fit(objective, optimizer, seed=run.seed, **run.passes)
    model = objective.embeddings(params)
    rows.append([name, wv.evaluate_similarity(model, pairs), wv.evaluate_analogies(model, questions)])
run.write(["Loss", "WS-353", "Analogies"], rows, wv.plot_losses(curves))
