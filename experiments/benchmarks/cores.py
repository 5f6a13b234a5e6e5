"""Compares skip-gram on one core and on all, and the library with the command, in paired runs. Needs Linux.

python experiments/benchmarks/cores.py CORPUS [--runs 3]
"""

import argparse
import json
import statistics
import sys
from pathlib import Path

from harness import WV, measure, print_header, print_row, scratch, unpacked

import wv_jax as wv

# Trains through the library, and records the throughput after the first two dispatches, which include compilation.
LIBRARY_SCRIPT = """
import json, sys, time
import wv_jax as wv
corpus, output, report = sys.argv[1:]
marks = []
model = wv.train(corpus, callback=lambda progress: marks.append((progress.done, time.perf_counter())))
model.save(output)
word_count = (1 - marks[1][0]) * model.metadata["settings"]["epochs"] * model.metadata["tokens_read"]
json.dump(word_count / (marks[-1][1] - marks[1][1]), open(report, "w"))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with scratch() as directory:
        corpus = unpacked(options.corpus, Path(directory))
        output = Path(directory) / "vectors.wv"
        report = Path(directory) / "report.json"
        library = [sys.executable, "-c", LIBRARY_SCRIPT, corpus, output, report]
        commands = {
            "Library, one core": ["taskset", "-c", "0", *library],
            "Library": library,
            "Command": [*WV, "train", corpus, "-o", output],
        }
        seconds: dict[str, list[float]] = {name: [] for name in commands}
        throughputs: dict[str, list[float]] = {name: [] for name in commands}
        outputs = set()
        for _ in range(options.runs):
            for name, command in commands.items():
                seconds[name].append(measure(command).seconds)
                outputs.add(output.read_bytes())
                if name.startswith("Library"):
                    throughputs[name].append(json.loads(report.read_text()))

    print_header("Run", "Seconds", "Steady state, words/s")
    for name in commands:
        throughput = f"{statistics.median(throughputs[name]):,.0f}" if throughputs[name] else ""
        print_row(name, statistics.median(seconds[name]), throughput)
    core_count = wv.usable_cores()
    speedup = statistics.median(throughputs["Library"]) / statistics.median(throughputs["Library, one core"])
    print(f"\n{core_count} cores are {speedup:.2f} times as fast as one. Distinct output files: {len(outputs)}.")
    if core_count > 1:
        print(f"Serial share by Amdahl's law: {(core_count / speedup - 1) / (core_count - 1):.0%}.")


if __name__ == "__main__":
    main()
