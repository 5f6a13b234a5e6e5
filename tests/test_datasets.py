import functools
import hashlib
import http.server
import shutil
import threading

import pytest

import wv_jax as wv
from wv_jax.datasets import DATASETS


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Serves a file on loopback as the home of a data set."""
    (served := tmp_path / "served").mkdir()
    monkeypatch.setenv("WV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    )
    threading.Thread(target=server.serve_forever, args=[0.01]).start()

    def publish(name, members, form):
        (tmp_path / "content/inner").mkdir(parents=True)
        for member, text in members.items():
            (tmp_path / "content/inner" / member).write_text(text)
        file = served / shutil.make_archive(served / name, form, tmp_path / "content")
        url, checksum = (
            f"http://127.0.0.1:{server.server_port}/{file.name}",
            hashlib.sha256(file.read_bytes()).hexdigest(),
        )
        monkeypatch.setitem(DATASETS, name, DATASETS[name]._replace(url=url, checksum=checksum))
        return file

    yield publish
    server.shutdown()
    server.server_close()


def test_a_download_is_unpacked_and_kept(home, command):
    file = home("text8", {"text8": " anarchism", "README": ""}, "zip")
    assert wv.datasets.fetch("text8").read_text() == " anarchism"
    file.unlink()
    assert command("dataset", "text8")[:2] == (0, f"{wv.datasets.fetch('text8')}\n")


def test_a_folder_comes_ready_to_read(home):
    home("cranfield", {"cran.all.1400": ".I 1\n.W\nwing", "cran.qry": ".I 4\n.W\nlift", "cranqrel": "1 1 2"}, "gztar")
    assert wv.read_collection(wv.datasets.fetch("cranfield")) == (["wing"], ["lift"], [{0: 3}])


def test_a_changed_or_missing_file_is_refused_and_not_kept(home, command, tmp_path):
    file = home("text8", {"text8": "a"}, "zip")
    file.write_bytes(file.read_bytes() + b"!")
    assert "checksum" in command.error("dataset", "text8")
    file.unlink()
    assert "save it as" in command.error("dataset", "text8")
    assert not list((tmp_path / "cache").iterdir())
    assert "one of text8" in command.error("dataset", "text9")


def test_checksums_are_those_of_the_real_files(data):
    known = {hashlib.sha256(file.read_bytes()).hexdigest() for file in (data / "eval").rglob("*") if file.is_file()}
    assert {each.checksum for each in DATASETS.values() if not each.members} <= known
