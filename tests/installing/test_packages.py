import json
import os
import subprocess
import sys
import venv
import zipfile
from importlib import metadata

import pytest

from desktop import ROOT
from holomine_engine.errors import InputError
from holomine_engine.installing.platforms import pins, this_platform
from holomine_engine.jobs.api import run_job
from scenes import rows

sys.path.append(str(ROOT / "tools"))
from build_bundle import add_wheels, unmet

ONLINE = pytest.mark.skipif(os.name == "nt", reason="it needs git or the network, which Wine is not given")


@ONLINE
def test_the_command_runs_from_a_wheel_and_from_git_without_torch(flight, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # It could lead to the checkout.

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    # The working tree as a repository of its own, so that uncommitted work is tested and no build files land in it.
    names = subprocess.check_output(
        ["git", "ls-files", "-co", "--exclude-standard", "holomine_engine"], cwd=ROOT, text=True
    )
    for name in (
        name for name in [*names.splitlines(), "pyproject.toml", "README.md", "LICENSE"] if (ROOT / name).exists()
    ):
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "source" / name).write_bytes((ROOT / name).read_bytes())
    git = ["git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *step)
    venv.create(tmp_path / "env", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    run(*pip, "wheel", "--no-deps", "./source")
    for number, source in enumerate([*tmp_path.glob("holomine-*.whl"), f"git+{(tmp_path / 'source').as_uri()}"]):
        run(*pip, "uninstall", "--yes", "holomine")
        run(*pip, "install", "--no-compile", source)
        run(tmp_path / "env/bin/holomine", "detect-photos", flight[1] / "photos", "--out", f"{number}.gpkg")
        assert len(rows(tmp_path / f"{number}.gpkg", "contacts")) >= len(flight[0].mines)
        shown = subprocess.check_output([tmp_path / "env/bin/holomine", "--help"], env={"LANGUAGE": "es"}, cwd=tmp_path)
        assert shown.startswith(b"uso: ")
    assert (number, "torch" in run(*pip, "list")) == (1, False)


def is_for_any_platform(pin, folder):
    """If so, the wheel that is installed here is described in the folder, and need not be fetched."""
    name, version = pin.split("==")
    installed = next(iter(metadata.distributions(name=name)), None)
    if not installed or installed.version != version or "-none-any" not in (installed.read_text("WHEEL") or ""):
        return False
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.dist-info/METADATA", installed.read_text("METADATA"))
    return True


@ONLINE
@pytest.mark.parametrize("platform", ["windows", "macos"])
def test_the_pins_resolve_on_other_platforms(platform, tmp_path):
    compiled = [pin for pin in pins("engine", "train", "cluster") if not is_for_any_platform(pin, tmp_path)]
    add_wheels(platform, compiled, tmp_path)
    next(tmp_path.glob("numpy-*")).unlink()
    assert {needed.name for needed in unmet(tmp_path, platform)} == {"numpy"}


@pytest.mark.parametrize(
    ("facts", "values", "cause"),
    [
        (None, {}, "holds no bundle.json"),
        ({"platform": "macos"}, {}, "is for macos"),
        ({"pins": ["numpy==1.0"]}, {}, "another version"),
        ({}, {"training": True}, "without the extra libraries"),
        ({"sha256": {"holomine.zip": "0"}}, {}, "holomine.zip is missing from the bundle, or damaged"),
    ],
)
def test_a_wrong_bundle_is_refused_before_anything_is_installed(tmp_path, facts, values, cause):
    zipfile.ZipFile(tmp_path / "holomine.zip", "w").close()
    if facts is not None:
        good = {"format": 1, "platform": this_platform(), "pins": pins("engine"), "sha256": {}}
        (tmp_path / "bundle.json").write_text(json.dumps(good | facts))
    with pytest.raises(InputError, match=cause):
        run_job("set-up-engine", {"bundle": tmp_path, "folder": tmp_path, **values})
    assert not list(tmp_path.glob("holomine-*"))


@pytest.mark.skipif(os.name == "nt", reason="training is not run under Wine: it needs torch")
def test_the_doctor_names_a_broken_library_and_what_to_do(tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    (tmp_path / "torch.py").write_text("raise OSError('[WinError 1114] A dynamic link library (DLL) failed')")
    done = subprocess.run(
        [sys.executable, "-m", "holomine_engine", "doctor"], cwd=tmp_path, capture_output=True, text=True
    )
    failures = [line for line in done.stderr.splitlines() if "FAILED" in line]
    assert (done.returncode, "Test of detection: two rendered mines found" in done.stderr) == (1, True)
    assert [("libgomp1" in line, "Visual C++" in line) for line in failures] == [
        (True, False),
        (False, True),
        (True, False),
    ]
