"""Run the speed benchmarks that the figures cite, one at a time: python tools/bench.py DATA [NAME...]

What each prints is also kept in .build/bench/NAME.txt. One that needs the public data is left out where that is absent.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each file of benchmarks/, and its arguments. {work} is an empty folder, and {scans} holds the published radar scans.
SPEEDS = {
    "every_job": (),
    "speed": (),
    "day_speed": (),
    "scale": (),
    "features": ("{data}",),
    "task_survey": (),
    "review_speed": (),
    "pack_speed": (),
    "sonar_speed": ("{work}",),
    "hologram_speed": ("{scans}",),
    "hologram_viewer": (),
    "risk_speed": (),
    "planner": ("{data}",),
    "planning_panel": (),
}
ON_ONE_THREAD = ("hologram_speed",)  # Its peer is slower with more.


def run(name: str, data: Path, work: Path) -> bool:
    """Returns whether it succeeded."""
    if "{scans}" in SPEEDS[name]:
        with tarfile.open(data / "holograms/scans.tar.xz") as archive:
            archive.extractall(work, filter="data")
    arguments = [word.format(data=data, work=work, scans=work) for word in SPEEDS[name]]
    variables = {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")]), "PYTHONUNBUFFERED": "1"}
    variables |= {"OMP_NUM_THREADS": "1"} if name in ON_ONE_THREAD else {}
    command = [sys.executable, ROOT / "benchmarks" / f"{name}.py", *arguments]
    log = ROOT / ".build" / "bench" / f"{name}.txt"
    log.parent.mkdir(parents=True, exist_ok=True)
    process = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True)
    with process, log.open("w", encoding="utf-8") as kept:
        for line in process.stdout:
            print(line, end="", flush=True)
            kept.write(line)
    return not process.returncode


def main(data: Path, names: list[str]) -> None:
    if unknown := sorted(set(names) - set(SPEEDS)):
        sys.exit(f"There is no benchmark {unknown[0]}. Choose from: {' '.join(SPEEDS)}")
    failed = []
    for name in names or SPEEDS:
        print(f"\n## {name}", flush=True)
        if {"{data}", "{scans}"} & set(SPEEDS[name]) and not data.is_dir():
            print(f"Left out: the public data is not at {data}.")
            continue
        with tempfile.TemporaryDirectory() as work:
            if not run(name, data, Path(work)):
                failed.append(name)
    if failed:
        sys.exit(f"These failed: {' '.join(failed)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
