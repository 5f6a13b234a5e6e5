"""Every static method on one corpus, and how far one changed setting moves two of them."""

from common import Experiment, draw_scores, panels

import wv_jax as wv

METHODS = ["skipgram", "cbow", "fasttext", "glove", "ppmi-svd", "lsa"]
SWEEP = {
    "skipgram": [{"window": 2}, {"window": 10}, {"negative": 1}, {"sample": 1e-4}, {"learning_rate": 0.01}],
    "ppmi-svd": [{"window": 2}, {"window": 10}, {"smoothing": 1.0}, {"power": 1.0}, {"shift": 5.0}],
}

run = Experiment(__doc__)
corpus = wv.Corpus.read(run.lines())
similarity = [wv.read_pairs(run.file(name)) for name in ("wordsim353", "simlex999")]
questions = wv.read_questions(run.file("google-analogies"))

results = {}
for method in METHODS:
    for change in [{}, *SWEEP.get(method, [])[: 1 if run.quick else None]]:
        passes = {} if method in ("ppmi-svd", "lsa") else run.passes
        model = wv.train(corpus, method, **run.settings, **passes, **change)
        name = ", ".join([method, *(f"{setting} {value:g}" for setting, value in change.items())])
        # `top` keeps fastText to the words that the others have.
        scores = [wv.evaluate_similarity(model, pairs, top=len(model)) for pairs in similarity]
        results[name] = [*scores, wv.evaluate_analogies(model, questions)]

header, (figure, grid) = ["WS-353", "SimLex", "Analogies"], panels(3, 4.5, sharey=True)
for column, axes in enumerate(grid):
    draw_scores(axes, {name: scores[column] for name, scores in results.items()}, header[column])
run.write(["Method", *header], [[name, *scores] for name, scores in results.items()], figure)
