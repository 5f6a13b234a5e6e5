"""Time every feature on a small, a usual and a tenfold input: in the library, as a command, and in its peer.

python experiments/benchmarks/width.py DATA [--glove BUILD_FOLDER] [--only TEXT]
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import PEERS, WV, measure, print_header, print_row, scratch
from training import MODELS, make_peer_command

import wv_jax as wv

SIZES = {"small": 100_000, "usual": 1_000_000, "tenfold": 10_000_000}  # words of text
WORDS_PER_VECTOR, WORDS_PER_BERT_WORD, WORDS_PER_BILM_WORD = 30, 100, 10
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Feature(NamedTuple):
    name: str
    library: Callable[[], object]
    command: list[object]
    peer: list[object] | None = None


def peer(function: str, *arguments: object) -> list[object]:
    return [*PEERS, function, json.dumps(arguments, default=str)]


def write_inputs(lines: list[str], vocabulary: wv.Vocabulary, words: int, folder: Path) -> None:
    """Text from the end of the raw corpus, to which nothing was tuned, and random vectors for its words."""
    reached, tokenize = np.cumsum([line.count(" ") + 1 for line in lines]), wv.WordTokenizer().tokenize
    for name, share in {"raw": 1, "bert": WORDS_PER_BERT_WORD, "bilm": WORDS_PER_BILM_WORD}.items():
        wv.write_lines(folder / f"{name}.txt", lines[: np.searchsorted(reached, words // share)])
    wv.write_lines(folder / "words.txt", (" ".join(tokenize(line)) for line in wv.read_lines(folder / "raw.txt")))
    rows = vocabulary.words[: words // WORDS_PER_VECTOR]
    table = np.random.default_rng(1).standard_normal((len(rows), 100), np.float32)
    for ending in ("wv", "bin", "txt"):
        wv.Embeddings(wv.Vocabulary(rows), table, wv.WordTokenizer()).save(folder / f"vectors.{ending}")


def training(folder: Path, glove: str | None) -> Iterator[Feature]:
    text, out = folder / "words.txt", folder / "out.wv"
    for model, (settings, usual) in MODELS.items():
        once = {"epochs": 1} if "epochs" in settings else {}
        theirs = (usual or glove) and make_peer_command(
            usual or glove, text, folder / "peer", model, settings | once | {"seed": 0}
        )
        flags = ["--model", model, *(["--epochs", 1] if once else [])]
        yield Feature(
            f"train {model}",
            lambda m=model, o=once: wv.train(text, m, **o).save(out),
            ["train", text, "-o", out, *flags],
            theirs,
        )
    less = folder / "bilm.txt"
    yield Feature(
        "train bilm",
        lambda: wv.train(less, "bilm", epochs=1).save(out),
        ["train", less, "-o", out, "--model", "bilm", "--epochs", 1],
    )


def tokenizing(folder: Path) -> Iterator[Feature]:
    text, file = folder / "raw.txt", folder / "tokenizer.json"
    for name in ("wordpiece", "byte-bpe"):
        yield Feature(
            f"tokenizer train {name}",
            lambda name=name: wv.train_tokenizer(text, name, vocab_size=8000).save(file),
            ["tokenizer", "train", text, "-o", file, "--algorithm", name, "--vocab-size", 8000],
            peer("tokenizers_train", text, name, 8000),
        )
    encode = ["tokenizer", "encode", file, text, "--json"]
    yield Feature(
        "tokenizer encode",
        lambda: wv.load_tokenizer(file).encode_lines(text),
        encode,
        peer("tokenizers_encode", file, text),
    )


def using(folder: Path, data: Path) -> Iterator[Feature]:
    native, binary, text, out = (folder / name for name in ("vectors.wv", "vectors.bin", "vectors.txt", "out"))
    pairs, questions = data / "eval/similarity/EN-SimVerb-3500.txt", data / "eval/analogy/questions-words.txt"
    gender, sets = data / "eval/bias/definitional_pairs.json", folder / "sets.json"
    groups = np.reshape(wv.load(native).words[:100], (4, 25)).tolist()
    sets.write_text(json.dumps(dict(zip("XYAB", groups, strict=True))))
    for source, ending in [(text, ".bin"), (binary, ".txt")]:
        target = out.with_suffix(ending)
        yield Feature(
            f"convert to {ending}",
            lambda s=source, t=target: wv.load(s).save(t),
            ["convert", source, target],
            peer("gensim_convert", source, target),
        )
    yield Feature(
        "similar",
        lambda: wv.load(binary).nearest("city"),
        ["similar", binary, "city"],
        peer("gensim_similar", binary, "city"),
    )
    yield Feature(
        "evaluate",
        lambda: [
            (m := wv.load(binary)),
            wv.evaluate_similarity(m, wv.read_pairs(pairs)),
            wv.report_analogies(m, wv.read_questions(questions)),
        ],
        ["evaluate", binary, "--similarity", pairs, "--analogy", questions],
        peer("gensim_evaluate", binary, pairs, questions),
    )
    yield Feature("align", lambda: wv.align(wv.load(native), wv.load(binary)), ["align", native, binary])
    yield Feature("bias weat", lambda: wv.weat(wv.load(native), *groups), ["bias", "weat", native, sets])
    out = out.with_suffix(".wv")
    yield Feature(
        "bias debias",
        lambda: wv.debias(wv.load(native), wv.read_word_pairs(gender)).embeddings.save(out),
        ["bias", "debias", native, "-o", out, "--pairs", gender],
    )
    raw, balanced, picture = folder / "raw.txt", folder / "balanced.txt", folder / "out.png"
    yield Feature(
        "bias rebalance",
        lambda: wv.write_lines(balanced, wv.rebalance(raw, wv.read_word_pairs(gender))),
        ["bias", "rebalance", raw, "-o", balanced, "--pairs", gender],
    )
    yield Feature(
        "plot", lambda: wv.save_figure(wv.plot_words(wv.load(native)), picture), ["plot", native, "-o", picture]
    )


def searching(folder: Path) -> Iterator[Feature]:
    native, binary, raw, few, out, index = (
        folder / name for name in ("vectors.wv", "vectors.bin", "raw.txt", "bert.txt", "out.npy", "index")
    )
    yield Feature(
        "embed, static",
        lambda: wv.load(binary).encode(wv.read_lines(raw)),
        ["embed", binary, raw, "-o", out],
        peer("gensim_embed", binary, raw, out),
    )
    yield Feature(
        "embed, MiniLM",
        lambda: wv.load_bert(MINILM).encode(wv.read_lines(few)),
        ["embed", MINILM, few, "-o", out],
        peer("sentence_transformers_embed", MINILM, few, out),
    )
    yield Feature(
        "index", lambda: wv.Index.build(native, wv.read_lines(raw)).save(index), ["index", native, raw, "-o", index]
    )
    yield Feature("search", lambda: wv.Index.open(index).search("the city"), ["search", index, "the city"])


def time_feature(feature: Feature) -> str:
    began = time.perf_counter()
    feature.library()
    library, command = time.perf_counter() - began, measure([*WV, *feature.command])
    theirs = f"{measure(feature.peer).seconds:.1f}" if feature.peer else "-"
    return f"{library:.2f} / {command.seconds:.1f} / {theirs} ({command.megabytes:,})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--glove", help="the build folder of Stanford's GloVe")
    parser.add_argument("--only", action="append", help="features whose name has this")
    options = parser.parse_args()
    warnings.simplefilter("ignore", wv.WvWarning)
    raw = options.data / "corpora/wiki-40m-raw.txt.gz"
    lines, vocabulary = wv.read_lines(raw)[::-1], wv.Corpus.read(raw, min_count=1).vocabulary
    print("Seconds in the library / as a command / in the peer (the command's peak MB)\n")
    print_header("Feature", *SIZES)
    with scratch() as root:
        columns = []
        for size, words in SIZES.items():
            (folder := Path(root, size)).mkdir()
            write_inputs(lines, vocabulary, words, folder)
            columns.append(
                [
                    *training(folder, options.glove),
                    *tokenizing(folder),
                    *using(folder, options.data),
                    *searching(folder),
                ]
            )
        for row in zip(*columns, strict=True):
            if any(text in row[0].name for text in options.only or [""]):
                row[0].library()  # imports
                print_row(row[0].name, *map(time_feature, row))


if __name__ == "__main__":
    main()
