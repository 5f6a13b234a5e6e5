import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import optax
import pytest

import wv_jax as wv
from wv_jax.models.word2vec import SgdDefaults
from wv_jax.vectors.native import map_arrays, write_arrays

SMALL = {"dim": 10, "window": 2, "sample": 0, "epochs": 4}


class CrashError(Exception):
    pass


def crash_after_epoch_2(progress):
    if progress.epoch == 2 and progress.epoch_ended:
        raise CrashError


@pytest.mark.parametrize("options", [{}, {"devices": 2, "optimizer": "adam"}], ids=str)
def test_ctrl_c_saves_inside_an_epoch_and_the_run_ends_the_same(template, options, tmp_path, clamp_device_count):
    options = options | {"execution": wv.ExecutionConfig(tokens_per_dispatch=4096)}
    options = options | {"devices": clamp_device_count(options.get("devices", 1))}
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    uninterrupted, seen = wv.train(template, **SMALL | options), []
    with pytest.warns(wv.WvWarning, match="stopped in epoch 3"), pytest.raises(KeyboardInterrupt):
        wv.train(
            template,
            **SMALL | options,
            checkpoint=tmp_path,
            callback=lambda progress: progress.epoch == 3 and signal.raise_signal(signal.SIGINT),
        )
    resumed = wv.train(template, **SMALL | options, checkpoint=tmp_path, callback=lambda p: seen.append(p.done))
    assert 0.6 < seen[0] < 0.75
    assert resumed.vectors.tobytes() == uninterrupted.vectors.tobytes()
    assert resumed.metadata == uninterrupted.metadata
    assert len(list(tmp_path.glob("*/*"))) == 1


def test_resume_after_sigkill_matches_uninterrupted_run(template_file, tmp_path, clamp_device_count):
    command = [sys.executable, "-m", "wv_jax", "train", template_file, "--sample", "0", "--epochs", "200", "--dim", "8"]
    command += ["--devices", str(clamp_device_count(2))]
    subprocess.run([*command, "-o", tmp_path / "uninterrupted.wv"], check=True, capture_output=True)
    command += ["-o", tmp_path / "resumed.wv", "--checkpoint", tmp_path / "saved"]
    for number in (signal.SIGKILL, signal.SIGTERM):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            next(line for line in run.stderr if line.startswith("epoch"))
            run.send_signal(number)
            assert ("resumes from" in run.stderr.read()) == (number == signal.SIGTERM)
            assert run.wait() == -number
    assert "epoch 1:" not in subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert (tmp_path / "resumed.wv").read_bytes() == (tmp_path / "uninterrupted.wv").read_bytes()


def test_another_run_is_refused_and_a_full_disk_loses_nothing(template, tmp_path, monkeypatch):
    with pytest.raises(CrashError):
        wv.train(template, **SMALL, checkpoint=tmp_path, callback=crash_after_epoch_2)
    [saved] = tmp_path.glob("*/*")
    before = saved.read_bytes()
    with pytest.raises(wv.InputError, match="window is 2 there and 3 here"):
        wv.train(template, **SMALL | {"window": 3}, checkpoint=tmp_path)
    with pytest.raises(wv.InputError, match="the corpus is"):
        wv.train(template[::-1], **SMALL, checkpoint=tmp_path)

    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(wv.InputError, match="No space left"):
        wv.train(template, **SMALL, checkpoint=tmp_path)
    assert [file.read_bytes() for file in tmp_path.glob("*/*")] == [before]


@pytest.mark.parametrize("damaged_range", [slice(-300, None), slice(4000, 20_000), slice(9000, 9004), slice(0, 64)])
def test_damaged_checkpoint_raises_with_its_name(template, damaged_range, tmp_path):
    settings = SMALL | {"dim": 200, "checkpoint": tmp_path}
    with pytest.raises(CrashError):
        wv.train(template, **settings, callback=crash_after_epoch_2)
    [path] = tmp_path.glob("*/*")
    content = np.fromfile(path, np.uint8)
    content[damaged_range] = 0
    content.tofile(path)
    with pytest.raises(wv.InputError, match=path.name):
        wv.train(template, **settings)


def test_resumed_run_keeps_its_defaults_but_not_an_omitted_setting(template, tmp_path, monkeypatch):
    expected = wv.train(template, **SMALL)
    with pytest.raises(CrashError):
        wv.train(template, **SMALL, checkpoint=tmp_path, callback=crash_after_epoch_2)
    with pytest.raises(wv.InputError, match="epochs is 4 there"):
        wv.train(template, **SMALL | {"epochs": None}, checkpoint=tmp_path)
    monkeypatch.setattr("wv_jax.models.skipgram.choose_sgd_defaults", lambda _: SgdDefaults(0.001, 0.9, 0.1))
    np.testing.assert_array_equal(wv.train(template, **SMALL, checkpoint=tmp_path).vectors, expected.vectors)


def write_version_1_checkpoint(directory, replica_params, base, identity, totals):
    """Writes the layout of docs/formats.md: tables padded to 16 columns, then the slots, then the merge base."""
    arrays = {}
    for replica_index, params in enumerate(replica_params):
        tables = [np.pad(table, [(0, 0), (0, 6)]) for table in (*params, *base)]
        leaves = [*tables[:2], *np.zeros((2, len(tables[0])), np.int32), *tables[2:]]
        arrays |= {f"{leaf_index}/{replica_index}": leaf for leaf_index, leaf in enumerate(leaves)}
    identity = identity | {"devices": len(replica_params), "hosts": 1, "the state's shape": [], "seed": 0}
    description = {"kind": "checkpoint", "identity": identity, "position": {"clock": 9, "totals": totals}}
    (directory / "host-0").mkdir()
    write_arrays(directory / "host-0/call-2.wv", arrays, description)


def test_version_1_replicas_merge_and_resume_inside_an_epoch(template, tmp_path):
    objective = wv.skipgram(
        wv.Corpus.read(template), dim=10, sample=0, execution=wv.ExecutionConfig(tokens_per_dispatch=4096)
    )
    base = np.random.default_rng(0).normal(0, 0.01, (2, 29, 10)).astype(np.float32)
    deltas = np.zeros((2, *base.shape), np.float32)
    deltas[0, 0, :, 0] = 0.03
    deltas[1, 0, :, 1] = 0.04
    totals = [[300.0, 100.0], [100.0, 50.0], [0.0, 0.0]]
    write_version_1_checkpoint(tmp_path, base + deltas, base, {"epochs": 3}, totals)
    reports = []
    params, losses = wv.fit(objective, optax.sgd(0.0), epochs=3, checkpoint=tmp_path, callback=reports.append)
    np.testing.assert_allclose(params, base + deltas.sum(axis=0), atol=1e-6)
    assert losses[0] == 3
    assert 0.48 < reports[0].done < 0.6


def test_released_checkpoint_resumes_with_its_own_defaults(data, tmp_path):
    released = data.parent / "released"
    if not released.is_dir():
        pytest.skip("there are no released files beside WV_DATA")
    shutil.copytree(released / "checkpoint/host-0", tmp_path / "host-0", copy_function=shutil.copyfile)
    (tmp_path / "host-0").chmod(0o700)
    arrays, description = map_arrays(released / "checkpoint/host-0/call-2.wv")
    settings = {"dim": 8, "sample": 0, "epochs": 4, "checkpoint": tmp_path}
    reports = []
    resumed = wv.train(released / "corpus.txt", **settings, callback=reports.append)
    assert [report.epoch for report in reports] == [3, 4]
    assert resumed.metadata["losses"][:2] == [loss / count for loss, count in description["position"]["totals"][:2]]
    assert resumed.metadata["settings"]["learning_rate"] == 0.035
    assert np.corrcoef(resumed.vectors.ravel(), arrays["0/0"][:, :8].ravel())[0, 1] > 0.85
    np.testing.assert_array_equal(wv.train(released / "corpus.txt", **settings).vectors, resumed.vectors)
