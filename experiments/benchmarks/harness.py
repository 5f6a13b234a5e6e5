"""What the benchmarks share: timing a whole process, scoring vectors, and printing a table."""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import wv_jax as wv

WV = [sys.executable, "-m", "wv_jax"]
PEERS = [os.environ.get("WV_PEER_PYTHON", sys.executable), str(Path(__file__).with_name("peers.py"))]
SIMILARITY = {"WS-353": "EN-WS-353-ALL.txt", "SimLex": "EN-SIMLEX-999.txt", "Rare Words": "EN-RW-STANFORD.txt"}

# A child inherits its parent's peak memory, so a small process in between starts it and reports on it.
LAUNCHER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: int


def measure(command: Sequence[object]) -> Cost:
    """Wall time and peak resident memory of a command, from start to exit."""
    # A pinned BLAS kernel would slow the peers.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    began = time.perf_counter()
    run = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)], capture_output=True, text=True, env=environment
    )
    seconds = time.perf_counter() - began
    if run.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.stderr[-2000:]}")
    return Cost(seconds, int(run.stdout) >> (20 if sys.platform == "darwin" else 10))


def quality(embeddings: wv.Embeddings, data: Path) -> dict[str, float | None]:
    scores = {
        name: wv.evaluate_similarity(embeddings, wv.read_pairs(data / "eval/similarity" / file)).score
        for name, file in SIMILARITY.items()
    }
    questions = wv.read_questions(data / "eval/analogy/questions-words.txt")
    return {**scores, "Analogies": wv.evaluate_analogies(embeddings, questions).score}


def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="wv-benchmark-")


def unpacked(corpus: Path, folder: Path) -> Path:
    """The corpus as a plain file, which the peers need and which both sides then read."""
    if corpus.suffix != ".gz":
        return corpus
    with gzip.open(corpus) as packed, (folder / corpus.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return folder / corpus.stem


def print_row(*cells: object) -> None:
    """One row of a Markdown table."""
    spelled = (f"{cell:.{3 if abs(cell) < 1 else 2}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(spelled), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
