"""Two processes over loopback."""

import json
import os
import signal
import socket
import subprocess
import sys

import jax

import wv_jax as wv


def start_hosts(directory, *flags):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    common = f"--hosts 2 --coordinator {address} --devices 1 --dim 10 --window 2 --sample 0 --epochs 150 --json"
    return [
        subprocess.Popen(
            [sys.executable, "-m", "wv_jax", "train", f"{host}.txt", "--host", str(host), *common.split(), *flags],
            cwd=directory,
            env=os.environ | {"JAX_PLATFORMS": "cpu"},  # two hosts cannot share a GPU
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for host in range(2)
    ]


def wait_for_hosts(hosts):
    try:
        return [(*host.communicate(timeout=120), host.returncode) for host in hosts]
    finally:
        for host in hosts:
            host.kill()


def test_two_hosts_resume_after_one_is_killed(template, assert_groups, tmp_path):
    vehicles = [line for line in template if "drove" in line or "fuel" in line]
    (tmp_path / "0.txt").write_text("\n".join(line for line in template if line not in set(vehicles)))
    (tmp_path / "1.txt").write_text("\n".join(vehicles))
    results = wait_for_hosts(start_hosts(tmp_path, "-o", "unbroken.wv"))
    assert [code for _, _, code in results] == [0, 0], results
    assert json.loads(results[0][0])["words"] == len(" ".join(template).split())
    assert_groups(wv.load(tmp_path / "unbroken.wv"))

    flags = ["-o", "resumed.wv", "--checkpoint", "saved"]
    first_host, second_host = hosts = start_hosts(tmp_path, *flags)
    next(line for line in second_host.stderr if line.startswith("epoch 3"))
    second_host.kill()
    assert "lost contact" in wait_for_hosts(hosts)[0][1]
    assert first_host.returncode != 0
    results = wait_for_hosts(start_hosts(tmp_path, *flags))
    assert "epoch 2:" not in results[0][1]
    assert (tmp_path / "resumed.wv").read_bytes() == (tmp_path / "unbroken.wv").read_bytes()


def test_sigterm_ends_a_host_without_a_checkpoint(template, tmp_path):
    for host in range(2):
        wv.write_lines(tmp_path / f"{host}.txt", template[host::2])
    hosts = start_hosts(tmp_path, "-o", "vectors.wv", "--epochs", "100000")
    next(line for line in hosts[1].stderr if line.startswith("epoch"))
    hosts[1].terminate()
    assert wait_for_hosts(hosts[::-1])[0][2] == -signal.SIGTERM


def test_join_hosts_ignores_the_cluster_and_honors_the_bind_address(monkeypatch):
    calls = []
    monkeypatch.setattr(jax.distributed, "initialize", lambda *_, **options: calls.append(options))
    monkeypatch.setenv("JAX_COORDINATOR_BIND_ADDRESS", "127.0.0.2:1234")
    wv.join_hosts("127.0.0.1:1234", 2, 0)
    assert calls[0]["coordinator_bind_address"] == "127.0.0.2:1234"
    assert calls[0]["cluster_detection_method"] == "deactivate"
