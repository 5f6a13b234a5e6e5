"""Sentence vectors beside sentence-transformers, static sentence vectors, and approximate beside exact search.

python experiments/benchmarks/encoding.py DATA VECTORS
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from harness import PEERS, WV, measure, print_header, print_row, scratch

import wv_jax as wv

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PASSAGES = 500_000


def timed(function):
    began = time.perf_counter()
    return function(), time.perf_counter() - began


def minilm(texts, folder):
    from sentence_transformers import SentenceTransformer

    peer, ours = SentenceTransformer(MINILM, device="cpu"), wv.load_bert(MINILM)
    print_header("MiniLM", "Peer, warm", "wv, warm", "Peer, whole", "wv, whole", "Largest difference")
    for name, lines in texts.items():
        runs = [[timed(lambda e=e, x=lines: e.encode(x)) for e in (peer, ours)] for _ in range(2)]
        (theirs, peer_warm), (own, own_warm) = runs[-1]
        uncut = np.diff(ours.tokenizer.encode_batch(lines, add_special=True).offsets) <= ours.length
        wv.write_lines(file := folder / "texts.txt", lines)
        whole = [
            measure([*PEERS, "sentence_transformers_embed", json.dumps([MINILM, str(file), str(folder / "peer.npy")])]),
            measure([*WV, "embed", MINILM, file, "-o", folder / "ours.npy"]),
        ]
        gap = f"{np.abs(theirs - own)[uncut].max():.1e}"
        print_row(name, peer_warm, own_warm, *(cost.seconds for cost in whole), gap)


def static(vectors, sentences):
    print()
    for name, encoder in {"Mean": vectors, "SIF": wv.Sif(vectors)}.items():
        print(f"{name}: {len(sentences) / timed(lambda e=encoder: e.encode(sentences))[1]:,.0f} sentences/s")


def search(vectors, passages, queries):
    print()
    print_header(
        "Pooling, queries", "Build, s", "Recall@10", "Exact, ms", "Approximate, ms", "Batched: exact", "approximate"
    )
    for name, encoder in {"mean": vectors, "SIF": wv.Sif(vectors)}.items():
        index, build = timed(lambda e=encoder: wv.Index.build(e, passages))
        for kind, texts in queries.items():
            asked = encoder.encode(texts)
            asked = asked[asked.any(axis=1)] / np.linalg.norm(asked[asked.any(axis=1)], axis=1, keepdims=True)
            single, batched = (
                [timed(lambda: [index.nearest(q, 10, exact=exact)[1] for q in parts]) for exact in (True, False)]  # noqa: B023
                for parts in (asked[:, None], asked[None])
            )
            truth, found = (np.concatenate(scores) for scores, _ in single)
            recall = float(np.mean(found >= truth[:, -1:] - 1e-6))  # by score, since passages repeat
            print_row(f"{name}, {kind}", build, recall, *(1000 * s / len(asked) for _, s in single + batched))


def main(data, path, folder):
    sentences = [text for pair in wv.read_sentence_pairs(data / "eval/sentences/stsb-en-test.csv") for text in pair[:2]]
    abstracts = wv.read_collection(data / "eval/retrieval").documents
    vectors, lines = wv.load(path), wv.read_lines(data / "corpora/wiki-40m-raw.txt.gz")
    pieces = [sentence for line in lines[-200_000:] for sentence in line.split(". ") if sentence]
    static(vectors, pieces[:300_000])
    search(vectors, lines[:PASSAGES], {"unseen passages": lines[-500:], "STS-B sentences": sentences[::5]})
    print()
    minilm({"One sentence": sentences[:1], "STS-B": sentences, "Cranfield": abstracts}, folder)


if __name__ == "__main__":
    with scratch() as scratch_folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch_folder))
