"""`wv demo`."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import wv_jax as wv
from wv_jax.cli.output import AsJson, get_progress_callback, note, print_json, print_table
from wv_jax.cli.runtime import configure_process

WORDS = ["integer", "directory", "socket", "exception", "thread", "year", "unicode", "three"]
NOT_PROSE = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings", "__pycache__"}
DOCSTRING_OR_COMMENT = re.compile(r'"""(.*?)"""|((?:# [^\n]*\n *)+)', re.DOTALL)


def python_manual() -> Iterator[str]:
    """The paragraphs of the standard library's help topics, docstrings and comments."""
    from pydoc_data.topics import topics

    texts, root = list(topics.values()), Path(sysconfig.get_path("stdlib"))
    packages = [folder for folder in sorted(root.iterdir()) if folder.is_dir() and folder.name not in NOT_PROSE]
    for path in sorted(root.glob("*.py")) + [path for package in packages for path in sorted(package.rglob("*.py"))]:
        if NOT_PROSE.isdisjoint(path.relative_to(root).parts) and path.name != "topics.py":
            texts += map("".join, DOCSTRING_OR_COMMENT.findall(path.read_text("utf-8", "replace")))
    paragraphs = (" ".join(paragraph.split()) for text in texts for paragraph in text.split("\n\n"))
    yield from dict.fromkeys(paragraph for paragraph in paragraphs if ">>>" not in paragraph)


def demo(as_json: AsJson = False) -> None:
    """Train on the text of Python's own library, and show some neighbours."""
    configure_process()
    embeddings = wv.train(python_manual(), dim=64, epochs=15, min_count=10, callback=get_progress_callback())
    neighbors = {word: embeddings.nearest(word, 6) for word in WORDS if word in embeddings}
    if as_json:
        print_json({"neighbors": neighbors})
    else:
        print_table(["word", "nearest"], [[word, ", ".join(w for w, _ in near)] for word, near in neighbors.items()])
    note(f"Learned from {embeddings.metadata['tokens_read']:,} words. Next: wv train YOUR.txt -o vectors.wv")
