"""`wv train`."""

import os
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

import wv_jax as wv
from wv_jax.cli.output import (
    AsJson,
    Encoding,
    Texts,
    get_progress_callback,
    print_json,
    protect_inputs,
    require_outside,
)
from wv_jax.cli.runtime import configure_process

OWN_PARAMETERS = {"corpus", "output", "coordinator", "hosts", "host", "as_json"}


def make_option(setting: str, description: str, unset: str = "by corpus", model: str = "skipgram") -> Any:
    """An option that shows the library's default for `model`, or `unset` if that is None."""
    default = wv.get_default_settings(model)[setting]
    return typer.Option(help=description, show_default=unset if default is None else str(default))


def train(
    corpus: Texts,
    output: Annotated[Path, typer.Option("-o", "--output", help="Ends in .wv, .bin, .txt or .vec.")],
    model: Annotated[str, typer.Option(help="skipgram, cbow, fasttext, glove, ppmi-svd, lsa or bilm.")] = "skipgram",
    loss: Annotated[str | None, make_option("loss", "negative or softmax.")] = None,
    optimizer: Annotated[str | None, make_option("optimizer", "An optax optimizer, such as adagrad or adam.")] = None,
    learning_rate: Annotated[
        float | None, make_option("learning_rate", "The rate at which the linear decay starts.", "by optimizer")
    ] = None,
    dim: Annotated[int | None, make_option("dim", "The length of a vector.")] = None,
    window: Annotated[int | None, make_option("window", "Context words on either side.")] = None,
    negative: Annotated[int | None, make_option("negative", "Negative samples per example.")] = None,
    sample: Annotated[float | None, make_option("sample", "The subsampling threshold; 0 disables it.")] = None,
    min_count: Annotated[int | None, make_option("min_count", "Drop rarer words.")] = None,
    max_vocab: Annotated[int | None, make_option("max_vocab", "Keep only this many words.", "all")] = None,
    unknown: Annotated[str | None, make_option("unknown", "A token that replaces dropped words.", "none")] = None,
    epochs: Annotated[int | None, make_option("epochs", "Passes over the corpus.")] = None,
    seed: Annotated[int | None, make_option("seed", "The same seed gives the same bytes on a CPU.")] = None,
    tokenizer: Annotated[str | None, make_option("tokenizer", "words, whitespace or a tokenizer.json.")] = None,
    batch_size: Annotated[int | None, make_option("batch_size", "The maximum number of tokens in a step.")] = None,
    rate_exponent: Annotated[
        float | None,
        make_option(
            "rate_exponent", "A row's rate follows its frequency to minus this power; 0 disables it.", "by optimizer"
        ),
    ] = None,
    output_rate_factor: Annotated[
        float | None, make_option("output_rate_factor", "Multiplies the rate of the output table.", "by optimizer")
    ] = None,
    bias_column: Annotated[
        bool | None, make_option("bias_column", "Train column 0 as a bias, at a lower rate.", "with sgd")
    ] = None,
    shared_negatives: Annotated[
        int | None, make_option("shared_negatives", "Negative samples that a block of tokens shares.", "by window")
    ] = None,
    weighting: Annotated[
        str | None,
        make_option("weighting", "flat, linear or harmonic; for lsa, tf-idf or log-entropy.", model="ppmi-svd"),
    ] = None,
    smoothing: Annotated[
        float | None, make_option("smoothing", "ppmi-svd: the exponent of the context counts.", model="ppmi-svd")
    ] = None,
    shift: Annotated[
        float | None, make_option("shift", "ppmi-svd: subtract the log of this.", model="ppmi-svd")
    ] = None,
    power: Annotated[
        float | None, make_option("power", "ppmi-svd, lsa: the exponent of the singular values.", model="ppmi-svd")
    ] = None,
    x_max: Annotated[
        float | None, make_option("x_max", "glove: the count that gets full weight.", model="glove")
    ] = None,
    min_n: Annotated[int | None, make_option("min_n", "fasttext: the shortest n-gram.", model="fasttext")] = None,
    max_n: Annotated[int | None, make_option("max_n", "fasttext: the longest n-gram.", model="fasttext")] = None,
    buckets: Annotated[
        int | None, make_option("buckets", "fasttext: the number of hash buckets.", model="fasttext")
    ] = None,
    ngram_fraction: Annotated[
        float | None,
        make_option("ngram_fraction", "fasttext: the fraction of a word's rows in a step.", model="fasttext"),
    ] = None,
    depth: Annotated[int | None, make_option("depth", "bilm: LSTM layers in each direction.", model="bilm")] = None,
    devices: Annotated[
        int | None, make_option("devices", "Replicas, one per chip. One uses all CPU cores.", "1 on a CPU")
    ] = None,
    checkpoint: Annotated[
        Path | None, make_option("checkpoint", "Save to this directory, and resume from it.", "none")
    ] = None,
    init: Annotated[Path | None, make_option("init", "Start from these vectors.", "none")] = None,
    freeze: Annotated[str | None, typer.Option(help="A file of words whose --init vectors stay, or `all`.")] = None,
    coordinator: Annotated[str | None, typer.Option(help="With several hosts: host 0's ADDRESS:PORT.")] = None,
    hosts: Annotated[int, typer.Option(help="How many hosts train together, each on its own CORPUS.")] = 1,
    host: Annotated[int, typer.Option(help="Which of them this is. Host 0 writes the output.")] = 0,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Learn word vectors from text. A line ends a context. Other models may have other defaults than those shown."""
    settings = {name: value for name, value in locals().items() if value is not None and name not in OWN_PARAMETERS}
    start_time = time.perf_counter()
    wv.require_savable(output)
    if model == "bilm" and output.suffix.lower() != ".wv":
        raise wv.InputError(f"cannot write {output}: only a .wv file can hold a biLM")
    protect_inputs(output, [*corpus, Path(freeze)] if freeze else corpus)
    if checkpoint:
        require_outside(checkpoint, corpus)
    if freeze is not None:
        settings["freeze"] = freeze == "all" or wv.read_words(freeze, encoding)
    configure_process(devices or 1)
    if (coordinator is None) != (hosts == 1) or (host and not coordinator):
        raise wv.InputError("--coordinator, --hosts and --host go together")
    if coordinator:
        # The library that links the hosts writes greetings to standard output, which is kept for the result.
        sys.stdout = open(os.dup(1), "w", buffering=1)  # noqa: SIM115
        os.dup2(2, 1)
        wv.join_hosts(coordinator, hosts, host)
    embeddings = wv.train(corpus, callback=get_progress_callback(), **settings)
    if host and coordinator:
        return
    embeddings.save(output)
    words, losses = embeddings.metadata["tokens_read"], embeddings.metadata["losses"]
    seconds = time.perf_counter() - start_time
    if as_json:
        print_json({"words": words, "vocabulary": len(embeddings), "losses": losses, "seconds": seconds})
    else:
        print(f"{output}: {len(embeddings):,} vectors of {embeddings.dim} from {words:,} words in {seconds:.1f} s")
