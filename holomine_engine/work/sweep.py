"""Removing the scratch files that a killed job left."""

from pathlib import Path

import psutil

from ..files.disk import SCRATCH, remove


def sweep(scratch_files: list[Path]) -> None:
    """Those of a job that is still running stay."""
    for path in scratch_files:
        if not psutil.pid_exists(int(path.name.removeprefix(SCRATCH).partition("-")[0])):
            remove(path)
