"""Trains with the peers and with wv in turn, whole process, and prints time, peak memory, file size and quality.

python experiments/benchmarks/training.py DATA [--model cbow] [--peer "BINARY FLAGS"] [--wv "FLAGS"]
"""

import argparse
import json
import shlex
import statistics
from pathlib import Path

from harness import PEERS, WV, measure, print_header, print_row, quality, scratch, unpacked

import wv_jax as wv

WORD2VEC_SETTINGS = {"dim": 100, "window": 5, "negative": 5, "epochs": 5}
# For each model, the defaults of its peers, and its usual peer.
MODELS = {
    "skipgram": (WORD2VEC_SETTINGS, "gensim"),
    "cbow": (WORD2VEC_SETTINGS, "gensim"),
    "fasttext": (WORD2VEC_SETTINGS, "fastText"),
    "glove": ({"dim": 100, "window": 10, "epochs": 15}, None),
    "ppmi-svd": ({"dim": 100, "window": 5}, "scipy"),
    "lsa": ({"dim": 100}, "scikit-learn"),
}
LIBRARIES = {
    "gensim": "gensim_train",
    "fastText": "fasttext_train",
    "scipy": "scipy_ppmi_svd",
    "scikit-learn": "sklearn_lsa",
}
C_FLAGS = {"dim": "-size", "window": "-window", "negative": "-negative", "epochs": "-iter"}
PEER_HELP = (
    "a library such as gensim, a binary with word2vec's flags and any flags of its own, or GloVe's build directory"
)


def make_peer_command(peer: str, corpus: Path, output: Path, model: str, settings: dict[str, int]) -> list[object]:
    settings = MODELS[model][0] | settings
    arguments = [str(corpus.resolve()), str(output), wv.usable_cores(), settings]
    if peer in LIBRARIES:
        return [*PEERS, LIBRARIES[peer], json.dumps([*arguments, model] if peer == "gensim" else arguments)]
    if model == "glove":
        return [*PEERS, "glove_train", json.dumps([*arguments, str(Path(peer).resolve())])]
    flags = {C_FLAGS[name]: settings[name] for name in C_FLAGS} | {"-threads": wv.usable_cores(), "-sample": 1e-3}
    flags |= {"-train": corpus, "-output": output, "-binary": 1, "-min-count": 5, "-cbow": int(model == "cbow")}
    # word2vec reads the first occurrence of a flag, so those in `peer` take precedence.
    return [*shlex.split(peer), *(part for flag in flags.items() for part in flag)]


def make_wv_command(flags: str, corpus: Path, output: Path, model: str, settings: dict[str, int]) -> list[object]:
    setting_flags = [part for name, value in settings.items() for part in (f"--{name}", value)]
    return [*WV, "train", corpus, "-o", output, "--model", model, *setting_flags, *shlex.split(flags)]


def get_peer_name(peer: str) -> str:
    program, *flags = shlex.split(peer)
    return " ".join([Path(program).name, *flags])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with corpora/ and eval/")
    parser.add_argument("--corpus", type=Path, help="lower-case words between spaces (default: wiki-17m)")
    parser.add_argument("--model", choices=MODELS, default="skipgram")
    parser.add_argument("--peer", action="append", help=PEER_HELP)
    parser.add_argument("--wv", action="append", help="further flags for wv; repeat it to compare several sets")
    parser.add_argument("--seeds", type=int, default=3)
    for name in WORD2VEC_SETTINGS:
        parser.add_argument(f"--{name}", type=int, help="for every trainer (default: each one's own)")
    options = parser.parse_args()
    given_settings = {name: getattr(options, name) for name in WORD2VEC_SETTINGS if getattr(options, name)}
    peers = {get_peer_name(peer): peer for peer in options.peer or [MODELS[options.model][1]] if peer}
    variants = {f"wv {flags}".strip(): flags for flags in options.wv or [""]}

    runs: dict[str, list[list[float]]] = {name: [] for name in peers | variants}
    print_header("Trainer", "Seconds", "Peak MB", "File MB", "WS-353", "SimLex", "Rare Words", "Analogies")
    with scratch() as directory:
        corpus = unpacked(options.corpus or options.data / "corpora/wiki-17m.txt.gz", Path(directory))
        for seed in range(options.seeds):
            for name, arguments in (peers | variants).items():
                output = Path(directory) / ("peer.bin" if name in peers else "vectors.wv")
                make_command = make_peer_command if name in peers else make_wv_command
                cost = measure(make_command(arguments, corpus, output, options.model, given_settings | {"seed": seed}))
                scores = quality(wv.load(output), options.data)
                runs[name].append([*cost, output.stat().st_size >> 20, *scores.values()])
                print_row(f"{name}, seed {seed}", *runs[name][-1])

    seconds = {name: statistics.median(row[0] for row in rows) for name, rows in runs.items()}
    for name, rows in runs.items():
        _, memory, file_sizes, *score_columns = zip(*rows, strict=True)
        print_row(f"**{name}**", seconds[name], max(memory), max(file_sizes), *map(statistics.mean, score_columns))
    print()
    for variant in variants:
        for peer in peers:
            print(f"{variant} is {seconds[peer] / seconds[variant]:.2f} times as fast as {peer}.")


if __name__ == "__main__":
    main()
