"""Does SGNS factorize PMI minus log k on real text (Levy and Goldberg, 2014)? Its dot products against the counts."""

import numpy as np
from common import Experiment, panels

import wv_jax as wv

NEGATIVE = 5
LEAST_COUNTS = [1, 10, 100, 1000]

run = Experiment(__doc__)
corpus = wv.Corpus.read(run.lines(), max_vocab=10_000)
# These weights are the dynamic window's, and this smoothing is the noise distribution's.
counts = wv.count_cooccurrences(corpus, window=5, weighting="linear")
shifted = wv.pmi(counts, smoothing=0.75, shift=NEGATIVE).tocoo()
seen, pairs = counts[shifted.coords], np.arange(shifted.nnz)
rng, dims = np.random.default_rng(run.seed), [16] if run.quick else [25, 100, 300]

rows, (figure, grid) = [], panels(len(dims), sharex=True, sharey=True)
for axes, dim in zip(grid, dims, strict=True):
    model = wv.train(corpus, dim=dim, negative=NEGATIVE, sample=0, seed=run.seed, **run.passes)
    dots = (model.vectors @ model.tables["output"].T)[shifted.coords]
    for least in LEAST_COUNTS:
        if len(some := pairs[seen >= least]) > 2:
            gap, correlation = dots[some] - shifted.data[some], np.corrcoef(dots[some], shifted.data[some])[0, 1]
            rows.append([dim, least, len(some), correlation, float(gap.mean()), float(np.abs(gap).mean())])
            shown = rng.permutation(some)[:1500]
            axes.scatter(shifted.data[shown], dots[shown], s=3, alpha=0.5, label=f"count ≥ {least:,}")
    axes.axline((0, 0), slope=1, color="black", linewidth=0.7)
    axes.set(title=f"{dim} dimensions", xlabel=f"PMI - log {NEGATIVE}")
grid[0].set_ylabel("word · context")
grid[0].legend(markerscale=3)
run.write(["Dimensions", "Least count", "Pairs", "Correlation", "Mean gap", "Mean absolute gap"], rows, figure)
