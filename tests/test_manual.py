"""The README and the manual: their examples run, and their names and links hold."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import wv_jax as wv

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The stand-in for each file that a command in the manual names.
STAND_INS = {
    "text": ["corpus.txt", "corpus.txt.gz", "passages.txt", "text.txt"],
    "pairs": ["wordsim353.csv", "simlex.txt"],
    "questions": ["questions-words.txt", "BATS_3.0/kinds.txt"],
    "examples": ["sst2.train", "sst2.test"],
    "word pairs": ["pairs.json"],
    "sets": ["sets.json"],
    "words": ["professions.txt", "gendered.txt"],
    "sentences": ["stsb.csv"],
    "senses": ["dev.data.txt"],
    "gold": ["dev.gold.txt"],
    "records": ["cranfield/cran.all.1400", "cranfield/cran.qry"],
    "judgements": ["cranfield/cranqrel"],
}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    """But for those that need other machines, which test_distributed and test_datasets run on loopback."""
    lines = "".join(examples(page, "sh")).splitlines()
    return [
        shlex.split(line)[1:] for line in lines if line.startswith("wv ") and not re.search("--hosts|dataset", line)
    ]


@pytest.mark.filterwarnings("ignore:subsampling leaves")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, template_file, assert_groups, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(template_file, "corpus.txt")
    shutil.copytree(tiny_bert, "my-bert")
    names = {}
    for example in examples(page, "python"):
        exec(example, names)
    if page.name == "README.md":
        assert_groups(names["hinge_vectors"])


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands_run(page, command, stand_ins, tiny_bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_bert, "sentence-transformers/all-MiniLM-L6-v2")
    for kind, names in STAND_INS.items():
        for name in names:
            Path(name).parent.mkdir(exist_ok=True)
            wv.write_lines(name, stand_ins[kind])
    for name in ("vectors.wv", "ours.wv", "theirs.bin", "glove.840B.300d.txt.gz"):
        wv.train("corpus.txt", "lsa", dim=5).save(name)
    for arguments in commands(page):
        code, out, err = command(*arguments)
        assert (code, bool(out)) == (0, True), err


def test_the_reference_names_everything_public():
    quoted = " ".join(re.findall("`(.*?)`", (ROOT / "docs/api.md").read_text("utf-8")))
    assert set(wv.__all__) - set(re.findall(r"\w+", quoted)) == set()


def test_links_lead_somewhere():
    for page in PAGES:
        for file, heading in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
            assert (page.parent / file).exists(), page
            assert not heading or f"# {heading}\n".replace("-", " ") in (page.parent / file).read_text("utf-8").lower()
