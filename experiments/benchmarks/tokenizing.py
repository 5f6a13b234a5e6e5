"""Train subword tokenizers and encode with them, beside the Rust peers, in process and warm.

python experiments/benchmarks/tokenizing.py TEXT [--vocab-size 30000]
"""

import argparse
import os
import statistics
import timeit
from pathlib import Path

import gigabpe
import gigatoken
from harness import WV, measure, print_header, print_row, scratch, unpacked
from peers import encode_with_tokenizers, tokenizers_train

import wv_jax as wv

SHORT = "The quick brown fox didn't jump over the lazy dog."


def seconds(function, repeats=3):
    return statistics.median(timeit.repeat(function, number=1, repeat=repeats))


def compare(path, algorithm, size, file):
    lines = path.read_text("utf-8").split("\n")
    tokenizer = wv.train_tokenizer(path, algorithm, vocab_size=size)
    tokenizer.save(file)
    per_word = len(tokenizer.encode_batch(lines).ids) / sum(len(line.split()) for line in lines)
    training = {"wv": seconds(lambda: wv.train_tokenizer(path, algorithm, vocab_size=size))}
    encoding = {"wv": seconds(lambda: tokenizer.encode_batch(lines))}
    if algorithm != "bpe":
        training["tokenizers"] = seconds(lambda: tokenizers_train(path, algorithm, size), 1)
        encoding["tokenizers"] = seconds(lambda: encode_with_tokenizers(file, lines), 1)
    if algorithm == "byte-bpe":
        training["gigatoken"] = seconds(lambda: gigatoken.train_bpe(str(path), size, []))
        training["gigabpe"] = seconds(lambda: gigabpe.train_bpe([str(path)], vocab_size=size, pretokenizer="bytelevel"))
        fresh = [gigatoken.Tokenizer(str(file)) for _ in range(3)]  # it would remember the text's words
        encoding["gigatoken"] = seconds(lambda: fresh.pop().encode_batch(lines))
    short = timeit.timeit(lambda: tokenizer.encode(SHORT), number=10_000) * 100
    for name, taken in training.items():
        ours = (per_word, short) if name == "wv" else ("", "")
        print_row(f"{algorithm}, {name}", taken, encoding.get(name, ""), *ours)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--vocab-size", type=int, default=30_000)
    options = parser.parse_args()
    with scratch() as folder:
        path, file = unpacked(options.text, Path(folder)), Path(folder) / "tokenizer.json"
        print_header("Tokenizer", "Training, s", "Encoding, s", "Tokens a word", "Short string, µs")
        for algorithm in ("byte-bpe", "wordpiece", "bpe"):
            compare(path, algorithm, options.vocab_size, file)
        os.environ["NUMBA_CACHE_DIR"] = folder
        command = [*WV, "tokenizer", "train", path, "-o", file, "--algorithm", "byte-bpe"]
        for start in ("first ever", "later"):
            cost = measure([*command, "--vocab-size", options.vocab_size])
            print(f"\nThe whole command, {start}: {cost.seconds:.1f} s, {cost.megabytes} MB")


if __name__ == "__main__":
    main()
