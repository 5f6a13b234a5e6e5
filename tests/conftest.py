import itertools
import json
import os
import tempfile
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from safetensors.numpy import save_file

from wv_jax.cli.main import main
from wv_jax.datasets import GROUPS, template_corpus

# Before JAX loads. On a GPU, several processes share the memory, and runs are to repeat their bytes.
os.environ["JAX_NUM_CPU_DEVICES"] = "4"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("XLA_FLAGS", "--xla_gpu_deterministic_ops=true")

# huggingface_hub passes this to epoll, which raises OverflowError for more than 2^31 milliseconds.
os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 10)), 1_000_000))

# Commands cache compiled programs, which must not end up in the user's cache directory.
CACHE_DIRECTORY = tempfile.TemporaryDirectory(prefix="wv-tests-")
os.environ["WV_CACHE"] = CACHE_DIRECTORY.name

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def clamp_device_count():
    """Limits a device count to the available devices. A CPU is split into four, and a GPU is not."""
    import jax

    return lambda devices: min(devices, jax.local_device_count())


@pytest.fixture(scope="session")
def template():
    return template_corpus()


@pytest.fixture(scope="session")
def template_file(template, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "template.txt"
    path.write_text("\n".join(template) + "\n")
    return path


@pytest.fixture(scope="session")
def assert_groups():
    def check(embeddings, words=("dog", "bus", "cheese")):
        for word in words:
            [group] = [set(group) for group in GROUPS.values() if word in group]
            assert {near for near, _ in embeddings.nearest(word, 3)} == group - {word}

    return check


@pytest.fixture(scope="session")
def data():
    if "WV_DATA" not in os.environ:
        pytest.skip("WV_DATA does not name a folder of corpora, benchmarks and vector files")
    return Path(os.environ["WV_DATA"])


class Command:
    """`wv`, run in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments):
        self.capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *self.capsys.readouterr())

    def json(self, *arguments):
        code, out, err = self(*arguments, "--json")
        assert code == 0, err
        return json.loads(out, parse_constant=pytest.fail)

    def error(self, *arguments):
        code, out, err = self(*arguments)
        assert code != 0
        assert not out
        [message] = [line for line in err.splitlines() if line.startswith("error: ")]
        return message


@pytest.fixture
def command(capsys):
    return Command(capsys)


@pytest.fixture(scope="session")
def hub_file(data):
    """A file of a published model. Like the corpora, these are used only when WV_DATA is set."""

    def fetch(name, file):
        hub = pytest.importorskip("huggingface_hub")
        try:
            return hub.hf_hub_download(name, file)
        except OSError as error:
            pytest.skip(f"{name} cannot be fetched: {type(error).__name__}")

    return fetch


@pytest.fixture(scope="session")
def tiny_bert(template, tmp_path_factory):
    """A folder with a random BERT of two layers, eight dimensions and twelve positions, as transformers saves one."""
    folder, rng = tmp_path_factory.mktemp("bert"), np.random.default_rng(0)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(set(" ".join(template).split())), "bank", "##s", ".", "cafe"]
    tables = {"word": len(tokens), "position": 12, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, 8) for name, rows in tables.items()}
    parts = {f"attention.{name}": (8, 8) for name in ("self.query", "self.key", "self.value", "output.dense")}
    parts |= {"intermediate.dense": (20, 8), "output.dense": (8, 20)}
    parts |= {"attention.output.LayerNorm": (8,), "output.LayerNorm": (8,)}
    parts = {f"encoder.layer.{layer}.{name}": shape for layer in range(2) for name, shape in parts.items()}
    for name, shape in (parts | {"embeddings.LayerNorm": (8,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    weights = {name: rng.normal(len(shape) == 1 and "weight" in name, 0.4, shape) for name, shape in shapes.items()}
    save_file({name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors")
    config = {"model_type": "bert", "num_hidden_layers": 2, "num_attention_heads": 2, "hidden_act": "gelu"}
    config |= {"vocab_size": len(tokens), "hidden_size": 8, "intermediate_size": 20, "max_position_embeddings": 12}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(tokens) + "\n")
    return folder


@pytest.fixture(scope="session")
def stand_ins(template):
    """The lines of a small file of each kind, over the template corpus's words and those that the manual asks for."""
    words = [(word, name) for name, group in GROUPS.items() for word in group]
    pairs = [(a, b, i == j) for (a, i), (b, j) in itertools.combinations(words, 2)]
    return {
        "text": [*template, *["the bank in paris", "man king woman"] * 9],
        "pairs": [f"{a} {b} {same:d}" for a, b, same in pairs],
        "questions": [": kinds", "cat dog car bus", "rice apple cow horse"],
        "examples": [f"{'the barn' in line:d} {line}" for line in template[:200]],
        "word pairs": [json.dumps([["cat", "car"], ["dog", "bus"]])],
        "sets": [json.dumps({"X": ["cow", "horse"], "Y": ["car", "van"], "A": ["dog"], "B": ["bus"]})],
        "words": GROUPS["F"],
        "sentences": [f"the {a} slept,the {b} slept,{same:d}" for a, b, same in pairs],
        "senses": [f"{a}\tN\t1-1\tthe {a} slept\tthe {b} was fresh" for a, b, _ in pairs],
        "gold": ["FT"[same] for _, _, same in pairs],
        "records": [".I 1", ".W", "the dog", ".I 2", ".W", "the bus"],
        "judgements": ["1 1 1", "2 2 3"],
    }
