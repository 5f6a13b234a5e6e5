"""Plots skip-gram's quality against whole-process seconds, for wv and each peer, with one run per number of epochs.

python experiments/benchmarks/quality_curve.py DATA --peer gensim --peer "tuned=BINARY FLAGS" -o quality.png
"""

import argparse
from pathlib import Path

from harness import measure, print_header, print_row, quality, scratch, unpacked
from matplotlib.figure import Figure
from training import PEER_HELP, get_peer_name, make_peer_command, make_wv_command

import wv_jax as wv

type Curve = list[tuple[float, dict[str, float | None]]]

PANELS = {"Analogies": "Google analogies, accuracy", "WS-353": "WordSim-353, Spearman"}
SECONDS_TICKS = [5, 10, 20, 50, 100, 200]


def plot_curves(curves: dict[str, Curve], title: str) -> Figure:
    figure = Figure((9, 3.6), dpi=110, layout="constrained")
    figure.suptitle(title, fontsize="medium")
    for axes, (benchmark, label) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
        for name, curve in curves.items():
            scores = [point_scores[benchmark] for _, point_scores in curve]
            axes.plot([seconds for seconds, _ in curve], scores, marker="o", markersize=4, label=name)
        axes.set(xscale="log", xlabel="Seconds, whole process", ylabel=label)
        axes.set_xticks(SECONDS_TICKS, map(str, SECONDS_TICKS))
        axes.grid(color="0.9")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with corpora/ and eval/")
    parser.add_argument("--corpus", type=Path, help="lower-case words between spaces (default: wiki-17m)")
    parser.add_argument("--peer", action="append", default=[], help=f"[LABEL=]PEER, where PEER is {PEER_HELP}")
    parser.add_argument("--epochs", type=int, nargs="+", default=[1, 2, 3, 4, 5, 8])
    parser.add_argument("--max-seconds", type=float, default=90, help="a curve ends after a run that takes longer")
    parser.add_argument("-o", "--output", type=Path, default=Path("quality.png"))
    options = parser.parse_args()
    labeled_peers = [peer.rpartition("=") for peer in options.peer]
    peers = {label or get_peer_name(peer): peer for label, _, peer in labeled_peers}
    source = options.corpus or options.data / "corpora/wiki-17m.txt.gz"

    curves: dict[str, Curve] = {name: [] for name in ["wv", *peers]}
    print_header("Trainer", "Epochs", "Seconds", "WS-353", "SimLex", "Rare Words", "Analogies")
    with scratch() as directory:
        corpus = unpacked(source, Path(directory))
        for epochs in options.epochs:
            for name, curve in curves.items():
                if curve and curve[-1][0] > options.max_seconds:
                    continue
                output = Path(directory) / ("peer.bin" if name in peers else "vectors.wv")
                make_command = make_peer_command if name in peers else make_wv_command
                command = make_command(peers.get(name, ""), corpus, output, "skipgram", {"epochs": epochs, "seed": 0})
                seconds = measure(command).seconds
                scores = quality(wv.load(output), options.data)
                curve.append((seconds, scores))
                print_row(name, epochs, seconds, *scores.values())
    title = f"Skip-gram on {source.name.partition('.')[0]}, {wv.usable_cores()} cores, by number of epochs"
    wv.save_figure(plot_curves(curves, title), options.output)


if __name__ == "__main__":
    main()
