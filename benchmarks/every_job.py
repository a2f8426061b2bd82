"""Time and peak memory of every job at two sizes, by itself or beside an earlier release: make bench

    python benchmarks/every_job.py [--against CHECKOUT] [--sizes 1 10] [--subjects ...] [--no-networks]

The table is Markdown. Training uses few steps, so its times are mostly those of starting.

Both versions are compiled to bytecode first, and take turns. They read the same photos, recordings, logs and layers,
and each reads surveys, grids and models that it wrote itself. Each job runs once. Where that leaves the verdict in
doubt, both run again, and the best run counts. With HOLOMINE_QGIS set, the time that qgis_process adds is measured too.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SUBJECTS = ("photos", "sonar", "holograms", "risk", "field_work", "doctor")
NETWORK_JOBS = ("detect-photos", "detect-raster", "evaluate-detector", "train-detector", "detect-sonar")
SHARED_INPUTS = ("flight", "area.gpkg", "ortho.tif", "lines", "logs", "province.gpkg")
SHARED_MAKERS = ("fly", "raster_file", "write_logs", "write_province")
NOISE = 0.1  # Two runs of one command differ by about this share of their CPU time.
MAX_RUNS = 3
MAX_REPEATED_S = 4  # Longer jobs vary less, and run once.


@dataclass(frozen=True, order=True)
class Cost:
    cpu_s: float
    wall_s: float
    memory_gb: float


class Version:
    """One copy of HoloMine, working through one subject's workloads in its own folder."""

    def __init__(self, root: Path, subject: str, folder: Path, size: float, shared: Path | None = None) -> None:
        """`shared` is the folder of the version that makes the SHARED_INPUTS."""
        folder.mkdir(parents=True)
        self.folder = folder
        self._shared = shared
        self._environment = os.environ | {"PYTHONPATH": f"{root}{os.pathsep}{root / 'benchmarks'}"}
        arguments = [subject, folder, str(size), *(SHARED_MAKERS if shared else ())]
        command = [sys.executable, "-P", ROOT / "benchmarks/workload_feed.py", *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self._feed = subprocess.Popen(command, env=self._environment, **pipes)
        self._read()

    def _read(self) -> None:
        self.workload = json.loads(self._feed.stdout.readline() or "{}")
        if not self.workload and self._feed.wait():
            raise SystemExit("The inputs could not be made.")
        self._before = set(self.folder.iterdir())
        self._survey = b""

    def move_on(self) -> None:
        if self.workload["job"] == "locate-boxes":
            # The later jobs then work on the same contacts, whatever the detector finds.
            shutil.copy(self.folder / "boxes.gpkg", self.folder / "photos.gpkg")
        print(file=self._feed.stdin)
        self._read()

    def close(self) -> None:
        self._feed.communicate()

    def run(self) -> Cost:
        """From the same files each time. This process stays small, as a child's peak memory starts at its parent's."""
        for path in set(self.folder.iterdir()) - self._before:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if self._survey:
            Path(self.workload["survey"]).write_bytes(self._survey)
        elif self.workload["survey"]:
            self._survey = Path(self.workload["survey"]).read_bytes()
        command = [sys.executable, "-P", "-m", "holomine_engine", *map(self._on_shared, self.workload["arguments"])]
        with tempfile.TemporaryFile("w+") as log:
            started = time.perf_counter()
            process = subprocess.Popen(command, env=self._environment, stdout=log, stderr=log)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            wall_s = time.perf_counter() - started
            log.seek(0)
            if process.returncode:
                raise SystemExit(f"{' '.join(command)} failed:\n{log.read()}")
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1e6)

    def _on_shared(self, argument: str) -> str:
        for name in SHARED_INPUTS if self._shared and not argument.startswith("--out=") else ():
            argument = argument.replace(str(self.folder / name), str(self._shared / name))
        return argument


def side_by_side(today: Version, earlier: Version, max_runs: int) -> tuple[Cost, Cost]:
    runs = [(today.run(), earlier.run())]
    while True:
        own, theirs = map(min, zip(*runs, strict=True))
        is_clear = not 1 - NOISE < own.cpu_s / theirs.cpu_s < 1 + 3 * NOISE
        if is_clear or len(runs) == max_runs or own.cpu_s > MAX_REPEATED_S:
            return own, theirs
        runs.append((today.run(), earlier.run()))


def measure(
    subject: str, size: float, folder: Path, release: Path | None, options: argparse.Namespace
) -> Iterator[tuple[dict, Cost, Cost | None]]:
    """Each workload with its cost, and its cost in the release if that has the job."""
    skipped = (*options.skip, *(NETWORK_JOBS if options.no_networks else ()))
    with ExitStack() as stack:
        today = stack.enter_context(closing(Version(ROOT, subject, folder / "today", size)))
        earlier = release and Version(release, subject, folder / "earlier", size, today.folder)
        if earlier:
            stack.enter_context(closing(earlier))
        while workload := today.workload:
            is_in_both = earlier and earlier.workload.get("job") == workload["job"]
            if workload["job"] not in skipped:
                yield workload, *(side_by_side(today, earlier, options.runs) if is_in_both else (today.run(), None))
            elif subject == "sonar":  # Its later jobs need the contacts.
                return
            today.move_on()
            if is_in_both:
                earlier.move_on()


def qgis_process_adds_s(folder: Path) -> float:
    """It is the time that QGIS takes to start, and so the same for every job."""
    from desktop import with_plugin
    from reviews import plain_survey

    folder.mkdir()
    qgis = with_plugin(folder)
    survey = folder / "survey.gpkg"
    plain_survey(survey, [(0, 0)])
    command = [sys.executable, "-m", "holomine_engine", "group-contacts", survey]
    spans = defaultdict(list)
    for _ in range(MAX_RUNS):
        for way, run in (
            ("qgis", lambda: qgis.process("holomine:group_contacts", {"INPUT": survey})),
            ("command", lambda: subprocess.run(command, capture_output=True, check=False)),
        ):
            started = time.perf_counter()
            run().check_returncode()
            spans[way].append(time.perf_counter() - started)
    return min(spans["qgis"]) - min(spans["command"])


def main(options: argparse.Namespace, folder: Path) -> None:
    release = options.against and Path(shutil.copytree(options.against, folder / "release", ignore=_hidden))
    for root in filter(None, (ROOT, release)):
        compileall.compile_dir(root / "holomine_engine", quiet=1)
    columns = ["Input", "Time (s)", "GB", *(["CPU time, as a share of the release's"] if release else [])]
    rows = defaultdict(list)
    slower = []
    for size in options.sizes:
        for subject in (each for each in options.subjects if each != "doctor" or size == options.sizes[0]):
            for workload, own, theirs in measure(subject, size, folder / f"{subject}-{size:g}", release, options):
                share = theirs and own.cpu_s / theirs.cpu_s
                cells = [workload["size"], f"{own.wall_s:.1f}", f"{own.memory_gb:.2f}", f"{share:.2f}" if share else ""]
                rows[workload["job"]] += cells[: len(columns)]
                slower += [f"{workload['job']} ({workload['size']})"] if share and share > 1 + NOISE else []
                beside = f", against {theirs.cpu_s:.2f}: {share:.2f}" if theirs else ""
                print(f"{workload['job']} {workload['size']}: {own.cpu_s:.2f} CPU s{beside}", file=sys.stderr)
    header = ["Job", *columns * len(options.sizes)]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for job, cells in rows.items():
        print(f"| `{job}` | {' | '.join(cells + [''] * (len(header) - 1 - len(cells)))} |")
    if release:
        print(f"\nSlower than the release by more than {NOISE:.0%}: {', '.join(slower) or 'none'}.")
    if os.environ.get("HOLOMINE_QGIS"):
        sys.path.append(str(ROOT / "tests"))
        print(f"\nqgis_process adds {qgis_process_adds_s(folder / 'qgis'):.1f} s to a job.")


def _hidden(_: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(".")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", type=Path, help="A checkout of the release to compare with.")
    parser.add_argument("--sizes", type=float, nargs="+", default=[1, 10], help="1 is a small day's work.")
    parser.add_argument("--subjects", nargs="+", choices=SUBJECTS, default=SUBJECTS)
    parser.add_argument("--no-networks", action="store_true", help="Leave out the photo and sonar detectors.")
    parser.add_argument("--skip", nargs="+", default=[], metavar="JOB", help="Jobs whose output no later one needs.")
    parser.add_argument("--runs", type=int, default=MAX_RUNS, help="The most times that a job is run.")
    parser.add_argument("--keep", type=Path, help="A new folder in which the inputs and outputs stay.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options, (options.keep or Path(scratch)).absolute())
