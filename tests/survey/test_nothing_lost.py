"""Short runs of the two benchmarks that try to lose a person's work."""

import os
import subprocess
import sys

import pytest

from desktop import ROOT
from survey_play import play


@pytest.mark.parametrize("seed", [0, 1, 29])
def test_random_work_loses_no_decision_and_merges_alike_in_any_order(tmp_path, seed):
    assert play(tmp_path, seed).decisions


def test_three_processes_that_are_killed_at_random_lose_no_saved_write():
    environment = os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'tests'}"}
    command = [sys.executable, ROOT / "benchmarks/survey_races.py", "5"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(kind in done.stdout for kind in ("decide", "import_finds", "detect"))
