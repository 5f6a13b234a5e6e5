"""Each experiment in its quick mode, on a data folder made from the template corpus."""

import json
import runpy
from pathlib import Path

import pytest

import wv_jax as wv

FOLDER = Path(__file__).parent.parent / "experiments"
ROWS = {
    "dense_from_one_hot": 5,
    "merge_by_merge": 6,
    "sgns_and_pmi": 3,
    "methods_and_tuning": 8,
    "analogies_overstate": 3,
    "bias_and_mitigation": 3,
    "bank": 3,
    "new_loss": 2,
}


@pytest.fixture(scope="module")
def data_folder(stand_ins, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    kinds = {"text8": "text", "wordsim353": "pairs", "simlex999": "pairs", "google-analogies": "questions"}
    kinds |= {"wic-dev": "senses", "wic-train": "senses", "sst2-train": "examples", "gender-pairs": "word pairs"}
    for name, path in runpy.run_path(FOLDER / "common.py")["LAYOUT"].items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        wv.write_lines(folder / path, stand_ins[kinds[name]] if name in kinds else [json.dumps(stand_ins["words"])])
        if "wic" in name:
            wv.write_lines(folder / path.replace("data", "gold"), stand_ins["gold"])
    return folder


def test_every_script_is_listed():
    assert {script.stem for script in FOLDER.glob("*.py")} == {*ROWS, "common"}


@pytest.mark.filterwarnings("ignore:subsampling leaves", "ignore:stopped at")
@pytest.mark.parametrize("name", ROWS)
def test_it_writes_a_table_and_a_figure(name, data_folder, tiny_bert, tmp_path, monkeypatch):
    flags = ["--quick", "--data", data_folder, "--out", tmp_path, *(["--bert", tiny_bert] if name == "bank" else [])]
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr("sys.argv", [name, *map(str, flags)])
    runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
    table = (tmp_path / f"{name}.md").read_text("utf-8")
    assert (table.count("\n") - 2, "nan" in table) == (ROWS[name], False)
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
