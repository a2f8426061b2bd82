"""Stopping a job as the plugin does."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from holomine_engine.work.launching import engine_command, lines_of, running


def cancelled(arguments, is_time, variables=None):
    """The job's exit code, and the programs that it had started."""
    command = [*engine_command(Path(sys.executable)), *arguments, "--json-lines"]
    with running(command, os.environ | (variables or {}), None, 120) as process:
        events = (json.loads(line) for line in lines_of(process) if line.startswith(b'{"type"'))
        last = next(event for event in events if is_time(event) or event["type"] in ("error", "result"))
        assert last["type"] == "progress", last
        started = psutil.Process(process.pid).children(recursive=True)
    return process.returncode, started


def test_a_cancelled_job_tidies_up(tmp_path):
    arguments = ["simulate-sonar", "--survey", "--line-length=2000", f"--out={tmp_path}"]
    code, _ = cancelled(arguments, lambda event: any(tmp_path.glob(".holomine-*")))
    assert (code, list(tmp_path.iterdir())) == (130, [])


def test_a_cancelled_set_up_ends_pip_and_leaves_nothing(tmp_path):
    if not (bundle := os.environ.get("HOLOMINE_TEST_BUNDLE")):
        pytest.skip("HOLOMINE_TEST_BUNDLE names no bundle; on Linux, the plugin's tests cancel a set-up")
    arguments = ["set-up-engine", f"--bundle={bundle}", f"--folder={tmp_path}"]
    temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path))
    code, started = cancelled(arguments, lambda event: event.get("fraction") == 0.7, temporary)
    _, running_on = psutil.wait_procs(started, timeout=3)  # Windows ends a process, and its console, a moment later.
    assert (code, bool(started), [each.name() for each in running_on]) == (130, True, [])
    assert not list(tmp_path.iterdir())
