"""From one-hot to dense: what four methods make of a corpus in which the words of a group are interchangeable."""

import numpy as np
from common import Experiment, panels

import wv_jax as wv

run = Experiment(__doc__)
corpus = wv.Corpus.read(run.options.corpus or wv.datasets.template_corpus(seed=run.seed))
fitted = {"dim": 10, "window": 2, "sample": 0, "epochs": 2 if run.quick else 10, "seed": run.seed}
models = {
    "one-hot": wv.Embeddings(corpus.vocabulary, wv.one_hot(corpus.vocabulary, corpus.vocabulary.words)),
    "PPMI and SVD": wv.train(corpus, "ppmi-svd", dim=5, window=2, weighting="flat", smoothing=1, power=1),
    "CBOW": wv.train(corpus, "cbow", loss="softmax", **fitted),
    "skip-gram": wv.train(corpus, "skipgram", loss="softmax", **fitted),
    "SGNS": wv.train(corpus, "skipgram", **fitted),
}
group_of = {word: name for name, group in wv.datasets.GROUPS.items() for word in group}
words = list(group_of)
together = np.equal.outer(*[list(group_of.values())] * 2)

rows, (figure, grid) = [], panels(len(models), 4.2)
for axes, (name, model) in zip(grid, models.items(), strict=True):
    cosines = np.array([[model.cosine(first, second) for second in words] for first in words])
    within, between = cosines[together & ~np.eye(len(words), dtype=bool)].mean(), cosines[~together].mean()
    rows.append([name, model.dim, within, between, ", ".join(w for w, cosine in model.nearest("dog", 3) if cosine > 0)])
    image = axes.imshow(cosines, vmin=-1, vmax=1, cmap="RdBu_r")
    axes.set(title=name, yticks=range(len(words)), yticklabels=words, xticks=[])
figure.colorbar(image, label="cosine")
run.write(["Method", "Dimensions", "Cosine within a group", "Between groups", "Nearest to dog"], rows, figure)
