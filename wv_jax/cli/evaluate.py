"""`wv evaluate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import wv_jax as wv
from wv_jax.cli.output import AsJson, Method, print_json, print_table
from wv_jax.cli.search import Layers, Pooling

Result = dict[str, Any]
Task = tuple[Path, dict[str, Any]]
Files = list[Path] | None


def evaluate(
    vectors: Annotated[list[str], typer.Argument(help="A vector file or another model; several are compared.")],
    similarity: Annotated[Files, typer.Option(help="Rows of two words and a score.")] = None,
    analogy: Annotated[Files, typer.Option(help="Rows of four words, or a BATS file or folder.")] = None,
    probe_train: Annotated[Files, typer.Option(help="Labelled texts on which to train a classifier.")] = None,
    probe_test: Annotated[Files, typer.Option(help="Labelled texts on which to test it.")] = None,
    sts: Annotated[Files, typer.Option(help="Rows of two sentences and a score.")] = None,
    wic: Annotated[Files, typer.Option(help="WiC's NAME.data.txt, with NAME.gold.txt beside it.")] = None,
    wic_train: Annotated[
        Path | None, typer.Option(help="Where WiC's threshold is chosen.", show_default="cross-validation")
    ] = None,
    retrieval: Annotated[Files, typer.Option(help="A folder in Cranfield's layout.")] = None,
    pooling: Pooling = None,
    layers: Layers = None,
    top: Annotated[
        int | None, typer.Option(help="Use only this many frequent words.", show_default="all; 30000 for analogies")
    ] = None,
    method: Method = "add",
    encoding: Annotated[str, typer.Option(help="The benchmarks' text encoding.")] = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Score a model on words, sentences, senses and search, with coverage and a 95% interval."""
    if len(probe_train or []) != len(probe_test or []):
        raise wv.InputError("each --probe-train goes with one --probe-test")
    limit: dict[str, Any] = {} if top is None else {"top": top}
    of_words: list[Task] = [
        *((file, {"pairs": wv.read_pairs(file, encoding), **limit}) for file in similarity or []),
        *(
            (file, {"questions": wv.read_questions(file, encoding), "method": method, **limit})
            for file in analogy or []
        ),
        *(
            (test, {"examples": (wv.read_examples(train, encoding), wv.read_examples(test, encoding)), **limit})
            for train, test in zip(probe_train or [], probe_test or [], strict=True)
        ),
    ]
    known_senses = wic_train and wv.read_senses(wic_train, encoding)
    tasks = [
        *of_words,
        *((file, {"sentences": wv.read_sentence_pairs(file, encoding)}) for file in sts or []),
        *((file, {"senses": (known_senses, wv.read_senses(file, encoding))}) for file in wic or []),
        *((folder, {"collection": wv.read_collection(folder, encoding)}) for folder in retrieval or []),
    ]
    if not tasks:
        raise wv.InputError("name a benchmark with --similarity, --analogy, --probe-test, --sts, --wic or --retrieval")
    models = [wv.load_encoder(name, pooling=pooling, layers=layers) for name in vectors]
    if of_words and not all(isinstance(model, wv.Embeddings) for model in models):
        raise wv.InputError("--similarity, --analogy and --probe-test need a vector file, and take no --pooling sif")
    if len(models) == 1:
        results = [{"file": str(file), **judge(models[0], **task)} for file, task in tasks]
    else:
        results = [
            {"file": str(file), "vectors": name, **score._asdict(), "against_first": gap and gap._asdict()}
            for file, task in tasks
            for name, (score, gap) in zip(vectors, wv.compare(models, **task), strict=True)
        ]
    if as_json:
        print_json({"results": results})
    elif len(models) == 1:
        print_table(["file", *wv.Score._fields], [row for result in results for row in rows_of(result)])
    else:
        header, blank = ["file", "vectors", *wv.Score._fields], dict.fromkeys(wv.Difference._fields)
        rows = [[*(each[name] for name in header), *(each["against_first"] or blank).values()] for each in results]
        print_table([*header, "vs first", "low", "high", "p"], rows)


def judge(model: Any, **task: Any) -> Result:
    groups: dict[str, Any] = {}
    match task:
        case {"pairs": pairs, **options}:
            score = wv.evaluate_similarity(model, pairs, **options)
        case {"questions": questions, **options}:
            report = wv.report_analogies(model, questions, **options)
            score, beside = report.usual, {"inputs allowed": report.inputs_allowed, "nearest to C": report.nearest_to_c}
            groups = {"beside": beside, "bands": report.bands, "relations": report.relations}
        case {"examples": examples, **options}:
            score = wv.evaluate_probe(model, *examples, **options)
            groups = {"beside": {"one-hot baseline": wv.evaluate_probe(None, *examples)}}
        case {"sentences": sentences}:
            score = wv.evaluate_sentences(model, sentences)
        case {"senses": (train, test)}:
            score = wv.evaluate_senses(model, test, train=train)
        case {"collection": collection}:
            score = wv.evaluate_retrieval(model, collection)
            groups = {"beside": {"keyword baseline": wv.evaluate_retrieval(None, collection)}}
    return score._asdict() | {
        group: {name: s._asdict() for name, s in scores.items()} for group, scores in groups.items()
    }


def rows_of(result: Result) -> Iterator[list[object]]:
    yield [result[name] for name in ("file", *wv.Score._fields)]
    for group in ("beside", "bands", "relations"):
        yield from ([f"  {name}", *score.values()] for name, score in result.get(group, {}).items() if name)
