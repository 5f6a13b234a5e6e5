"""Read and encode raw text with wv, beside gensim's vocabulary scan of the same text already tokenized.

python experiments/benchmarks/reading.py RAW.txt.gz
"""

import json
import sys
from pathlib import Path

from harness import PEERS, measure, print_header, print_row, scratch, unpacked

import wv_jax as wv


def main(raw: Path) -> None:
    with scratch() as folder:
        plain, tokenized = unpacked(raw, Path(folder)), Path(folder) / "tokenized.txt"
        corpus = wv.Corpus.read(plain, min_count=1)
        with tokenized.open("w", encoding="utf-8") as file:
            file.writelines(" ".join([corpus.vocabulary.words[i] for i in line.tolist()]) + "\n" for line in corpus)
        read = [sys.executable, "-c", "import sys, wv_jax; wv_jax.Corpus.read(sys.argv[1])"]
        print_header("Reader", "Seconds", "Peak MB")
        print_row("gensim, scan only", *measure([*PEERS, "gensim_scan", json.dumps([str(tokenized)])]))
        for path in dict.fromkeys([plain, raw]):
            print_row(f"wv, {path.name}", *measure([*read, path]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
