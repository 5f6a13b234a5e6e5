"""Load, save, query and evaluate vectors beside gensim, in one process.

python experiments/benchmarks/vectors.py DATA VECTORS
"""

import sys
import timeit
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from harness import WV, measure, print_header, print_row, scratch

import wv_jax as wv


def race(name, theirs, ours, repeat=1):
    peer, own = (min(timeit.repeat(function, number=1, repeat=repeat)) for function in (theirs, ours))
    print_row(name, f"{peer:.3g}", f"{own:.3g}", peer / own)


def generated(rows, dim):
    vectors = np.random.default_rng(0).random((rows, dim), np.float32)
    vectors -= 0.5
    vectors.flags.writeable = False
    return wv.Embeddings(wv.Vocabulary(f"w{row}" for row in range(rows)), vectors)


def main(data, vectors, folder):
    text, binary, native = (folder / name for name in ("v.txt", "v.bin", "v.wv"))
    model, questions = wv.load(vectors), data / "eval/analogy/questions-words.txt"
    for path in (text, binary, native):
        model.save(path)
    read, size = KeyedVectors.load_word2vec_format, f"{len(model):,} by {model.dim}"
    peer, words = read(binary, binary=True), model.words[:1000]
    print_header("Task", "gensim, s", "wv, s", "Times as fast")
    race(f"Load text, {size}", lambda: read(text), lambda: wv.load(text), 2)
    race("Save text", lambda: peer.save_word2vec_format(text), lambda: model.save(text), 2)
    race("Load binary", lambda: read(binary, binary=True), lambda: wv.load(binary), 3)
    race("One query", lambda: peer.most_similar(words[500]), lambda: model.nearest(words[500]), 200)
    race("1,000 queries", lambda: list(map(peer.most_similar, words)), lambda: model.nearest_batch(words), 3)
    race(
        "Google analogies",
        lambda: peer.evaluate_word_analogies(questions, restrict_vocab=30_000),
        lambda: wv.report_analogies(model, wv.read_questions(questions)),
    )
    print_row(
        "`wv similar`, whole process", "", min(measure([*WV, "similar", native, words[500]]) for _ in range(3))[0], ""
    )
    generated(400_000, 300).save(text)
    race("Load text, 400,000 by 300", lambda: read(text), lambda: wv.load(text))
    generated(3_000_000, 300).save(native)
    for name, then in {"Open 3,000,000 by 300": "", "The same, and look a word up": "['w7']"}.items():
        cost = measure([sys.executable, "-c", f"import sys, wv_jax; wv_jax.load(sys.argv[1]){then}", native])
        print_row(f"{name}, whole process ({cost.megabytes} MB)", "", cost.seconds, "")


if __name__ == "__main__":
    with scratch() as scratch_folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch_folder))
