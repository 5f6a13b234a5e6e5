"""Quality against the number of replicas, on virtual CPU devices.

python experiments/benchmarks/replicas.py DATA [--corpus FILE]
"""

import argparse
from pathlib import Path

import jax
from harness import print_header, print_row, quality

import wv_jax as wv

COUNTS = [1, 2, 4, 8, 16]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    jax.config.update("jax_num_cpu_devices", max(COUNTS))
    corpus = wv.Corpus.read(options.corpus or options.data / "corpora/wiki-17m.txt.gz")
    print_header("WS-353, analogies", *map(str, COUNTS))
    for optimizer in ("sgd", "adagrad", "adam"):
        models = (wv.train(corpus, optimizer=optimizer, devices=count, epochs=options.epochs) for count in COUNTS)
        scores = (quality(model, options.data) for model in models)
        print_row(optimizer, *(f"{score['WS-353']:.3f}, {score['Analogies']:.3f}" for score in scores))


if __name__ == "__main__":
    main()
