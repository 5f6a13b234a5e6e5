"""Words a second in steady state on a generated corpus, on whatever JAX runs on: CPU, GPU or TPU.

python experiments/benchmarks/throughput.py [--words 170000000] [--distinct 1000000] [--devices N]
"""

import argparse
import resource
import time
from collections.abc import Iterator

import jax
import numpy as np

import wv_jax as wv

LINE = 1000


def zipf_lines(words: int, distinct: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for _ in range(words // LINE):
        yield ((distinct + 1) ** rng.random(LINE)).astype(np.int32)  # word r has a chance of about 1 / r


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=170_000_000)
    parser.add_argument("--distinct", type=int, default=1_000_000)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--devices", type=int)
    options = parser.parse_args()
    jax.config.update("jax_num_cpu_devices", options.devices or 1)

    corpus, marks = wv.Corpus.read(zipf_lines(options.words, options.distinct)), []
    model = wv.train(
        corpus,
        epochs=options.epochs,
        devices=options.devices,
        callback=lambda p: marks.append((p.done, time.perf_counter())),
    )
    (done, began), (_, ended) = marks[len(marks) // 10], marks[-1]  # past the compilations
    speed = (1 - done) * options.epochs * corpus.tokens_read / (ended - began)
    print(f"{corpus} on {model.metadata['settings']['devices']} x {jax.devices()[0].device_kind}: {speed:,.0f} words/s")
    print(f"tables: {2 * model.vectors.nbytes >> 20:,} MB")
    print(f"peak resident memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:,} MB")


if __name__ == "__main__":
    main()
