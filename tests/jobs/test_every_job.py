"""Every job, run once on small inputs while its system calls are watched, and then given spoilt ones."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from desktop import AWKWARD, NO_NETWORK, ROOT
from holomine_engine.errors import InputError
from holomine_engine.jobs import JOBS
from holomine_engine.jobs.api import run_job
from holomine_engine.jobs.spec import Kind

EVERY_JOB = """
import json, sys
from pathlib import Path
from holomine_engine.jobs.api import run_job
from workloads import workloads

folder, done = Path(sys.argv[1]), {}
for each in workloads(folder, 0.2):
    if each.job not in sys.argv[2:]:
        run_job(each.job, each.values | ({"out": folder / each.out} if each.out else {}))
        done[each.job] = [each.values, each.out]
if not sys.argv[2:]:
    from holomine_engine.risk.models import networks
    from minefields import featured

    networks.EPOCHS = networks.TABNET_EPOCHS = 2  # A later epoch calls nothing that these do not.
    grid = featured(folder / "small", side=24, district=lambda own: [name[:2] for name in own["district"]])
    run_job("train-risk", {"grid": grid, "models": ["reland", "tabnet"], "out": folder / "n.json"})
(folder / "done.json").write_text(json.dumps(done, default=str))
"""
PYTHONPATH = f"{ROOT}{os.pathsep}{ROOT / 'benchmarks'}"
NEED_TRAINING = ("train-detector", "train-holograms", "classify-holograms")  # The last takes a model that was trained.
STRACE = shutil.which("strace", path=f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
PATH_KINDS = {kind for kind in Kind if not kind.is_output} - {
    Kind.FIELD,
    Kind.NUMBER,
    Kind.INTEGER,
    Kind.TEXT,
    Kind.CHOICE,
    Kind.FLAG,
}


def watched(folder, program, *arguments):
    """Run Python with no way out, and return the addresses that it tried to reach."""
    trace = [
        STRACE,
        "--follow-forks",
        "--seccomp-bpf",
        "--trace=connect,sendto,sendmsg,sendmmsg",
        "-o",
        folder / "trace",
    ]
    # As on a user's computer: nothing but HoloMine itself has turned a library's telemetry off.
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder / "home"),
        "PYTHONPATH": PYTHONPATH,
    }
    done = subprocess.run(
        [*NO_NETWORK, *trace, sys.executable, "-c", program, *arguments],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return re.findall(r"AF_INET6?, .*", (folder / "trace").read_text())


@pytest.fixture(scope="module")
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs") / AWKWARD
    folder.mkdir()
    if os.name == "nt":
        addresses = None
        command = [sys.executable, "-c", EVERY_JOB, folder, *NEED_TRAINING]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": PYTHONPATH}, check=True)
    else:
        request.getfixturevalue("namespaces")
        if not STRACE:
            pytest.skip("strace is not installed; `make test` fetches it")
        addresses = watched(folder, EVERY_JOB, folder)
    return addresses, json.loads((folder / "done.json").read_text())


@pytest.mark.skipif(os.name == "nt", reason="it needs Linux's strace")
def test_no_job_tries_to_open_a_connection(run, tmp_path):
    addresses, done = run
    assert set(JOBS) - set(done) == {"set-up-engine", "make-sample"}  # The sample only runs the others.
    assert addresses == []
    assert len(watched(tmp_path, "import socket; socket.socket().connect_ex(('127.0.0.1', 9))")) == 1


def spoilt(path, folder):
    """The file empty, cut short twice, and as something else under its name. In a folder, every file is."""
    for number, spoil in enumerate(
        (
            lambda data: b"",
            lambda data: data[:100],
            lambda data: data[: len(data) // 2],
            lambda data: b"\x89PNG\r\n" + bytes(range(256)),
        )
    ):
        copy = folder / str(number) / path.name
        files = [each for each in path.rglob("*") if each.is_file()] if path.is_dir() else [path]
        for file in files:
            target = copy / file.relative_to(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(spoil(file.read_bytes()))
        yield copy


@pytest.mark.parametrize("job", sorted(set(JOBS) - {"set-up-engine", "make-sample", "doctor"}))
def test_a_spoilt_input_gives_a_message_or_a_result_and_never_a_crash(run, job, tmp_path):
    if os.name == "nt" and job in NEED_TRAINING:
        pytest.skip("training is not run under Wine: it needs torch")
    (values, out), numbers, refused = run[1][job], itertools.count(), 0
    for parameter in (each for each in JOBS[job].parameters if each.kind in PATH_KINDS and each.name in values):
        given = values[parameter.name][0] if isinstance(values[parameter.name], list) else values[parameter.name]
        file, bar, layer = given.partition("|")
        for copy in spoilt(Path(file), tmp_path / parameter.name):
            output = {"out": tmp_path / f"out{next(numbers)}" / out} if out else {}
            try:
                run_job(job, {**values, parameter.name: f"{copy}{bar}{layer}", **output})
            except InputError:
                refused += 1
                assert not (out and output["out"].is_file())
    assert refused or job == "simulate-sonar"
