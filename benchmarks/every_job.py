"""Time and peak memory of every job, on the command line and under qgis_process, at two sizes: make bench

    HOLOMINE_QGIS=.build/qgis-3.44 python benchmarks/every_job.py [SIZE...]

The table is Markdown. Training uses few steps, so its times are mostly those of starting.
"""

import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from holomine_engine.jobs import JOBS
from holomine_engine.jobs.spec import Kind, command_line
from speed import HOLOMINE, measured
from workloads import Workload, workloads

from desktop import Desktop, with_plugin  # isort: skip


def under_qgis(qgis: Desktop, workload: Workload, folder: Path) -> float:
    """On copies of the surveys that it changes, so that the command line is given the same work."""
    parameters: dict[str, Any] = {"OUTPUT": folder / workload.out} if workload.out else {}
    for parameter in (each for each in JOBS[workload.job].parameters if each.name in workload.values):
        value = workload.values[parameter.name]
        if parameter.kind is Kind.SURVEY and (parameter.changed or not workload.out):
            value = shutil.copy(value, value.with_stem("copy"))
        parameters[parameter.processing_name] = value
    started = time.perf_counter()
    done = qgis.process(f"holomine:{workload.job.replace('-', '_')}", parameters)
    if done.returncode:
        raise SystemExit(f"{workload.job} failed under qgis_process:\n{done.stderr}")
    return time.perf_counter() - started


if __name__ == "__main__":
    cells = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        qgis = with_plugin(Path(name))
        for times in map(float, sys.argv[1:] or (1, 10)):
            folder = Path(name, str(times))
            (folder / "by-qgis").mkdir(parents=True)
            for workload in workloads(folder, times):
                qgis_s = under_qgis(qgis, workload, folder / "by-qgis")
                values = workload.values | ({"out": folder / workload.out} if workload.out else {})
                seconds, memory_gb, _ = measured(*HOLOMINE, *command_line(JOBS[workload.job], values))
                cells[workload.job].append(f"{workload.size} | {seconds:.1f} | {qgis_s:.1f} | {memory_gb:.2f}")
                print(workload.job, cells[workload.job][-1], file=sys.stderr, flush=True)
    sizes = len(sys.argv[1:]) or 2
    print("| Job |" + " Input | Command (s) | `qgis_process` (s) | GB |" * sizes + "\n|---|" + "---|" * 4 * sizes)
    for job, row in cells.items():
        print(f"| `{job}` | {' | '.join(row)} |")
