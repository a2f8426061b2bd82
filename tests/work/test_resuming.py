import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import rasterio

from desktop import ROOT
from holomine_engine.errors import InputError
from holomine_engine.files.images import read_rgb, to_jpeg
from holomine_engine.jobs.api import run_job
from holomine_engine.work import watch
from holomine_engine.work.cache import Cache
from holomine_engine.work.launching import running
from holomine_engine.work.progress import Progress
from scenes import contents, ground, raster_file, rows, sql, with_mines

HOLOMINE = [sys.executable, ROOT / "run_engine.py"]


@pytest.fixture(scope="module")
def whole(flight, tmp_path_factory):
    survey = tmp_path_factory.mktemp("whole") / "s.gpkg"
    run_job("detect-photos", {"folder": flight[1] / "photos", "out": survey})
    return contents(survey)


def reused(result):
    return next((int(line.split()[1]) for line in result.summary if line.startswith("Reused")), 0)


def test_only_what_changed_is_searched_again(flight, whole, tmp_path):
    values = {"folder": shutil.copytree(flight[1] / "photos", tmp_path / "in"), "out": tmp_path / "s.gpkg"}
    assert [reused(run_job("detect-photos", values)) for _ in range(2)] == [0, 6]
    assert contents(tmp_path / "s.gpkg") == whole
    # Another picture under the same name, size and time, as from a camera whose clock was reset.
    first = min((tmp_path / "in").iterdir())
    state = first.stat()
    first.write_bytes(to_jpeg(read_rgb(first)[::-1], 50).ljust(state.st_size, b"\0"))
    os.utime(first, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert reused(run_job("detect-photos", values)) == 5
    assert reused(run_job("detect-photos", {**values, "min_score": 0.5})) == 0
    assert sql(tmp_path / "s.gpkg.cache", "SELECT count(*) FROM done")[0][0] <= 6


def test_a_rasters_windows_are_reused_until_it_changes(tmp_path):
    placing = rasterio.Affine(0.004, 0, 500_000, 0, -0.004, 5_500_000)
    values, counts = {"raster": tmp_path / "o.tif", "out": tmp_path / "s.gpkg"}, []
    for mines in ([(200, 300)], None, [(200, 300), (3500, 200)]):
        if mines:
            raster_file(
                values["raster"],
                with_mines(ground((4000, 400)), mines).transpose(2, 0, 1),
                placing,
                "EPSG:32636",
                tiled=True,
            )
        result = run_job("detect-raster", values)
        counts.append((reused(result), result.figures["contact_count"]))
    assert counts == [(0, 1), (2, 1), (0, 2)]


def test_a_job_killed_at_random_moments_leaves_nothing_half_written_and_resumes_to_the_same(flight, whole, tmp_path):
    survey, rng = tmp_path / "s.gpkg", np.random.default_rng(0)
    command = [*HOLOMINE, "detect-photos", flight[1] / "photos", "--out", survey, "--json-lines"]

    def searching(process):
        return process.stdout.readline() and process.stdout.readline()

    def writing(process):
        while process.poll() is None and not any(
            path.stat().st_size for path in tmp_path.glob(".holomine*.gpkg") if path.exists()
        ):
            time.sleep(0.001)

    for moment, spread_s in [(searching, 0.3)] * 2 + [(writing, 0.05)] * 3 + [(None, 0)] + [(writing, 0.1)] * 3:
        with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
            if moment:
                with contextlib.suppress(FileNotFoundError):
                    moment(process)
                time.sleep(rng.uniform(0, spread_s))
                process.kill()
            output = process.stdout.read()
        if os.name != "nt":  # It has no groups of processes.
            with pytest.raises(ProcessLookupError):
                os.killpg(process.pid, 0)
        assert not survey.exists() or contents(survey) == whole
        assert moment or "Reused 6" in json.loads(output.splitlines()[-1])["summary"][1]
    subprocess.run(command, check=True, capture_output=True)
    assert (contents(survey), sorted(path.name for path in tmp_path.iterdir())) == (whole, ["s.gpkg", "s.gpkg.cache"])


FILLING = """
import json, shutil, subprocess, sys
from pathlib import Path
from holomine_engine.errors import InputError
from holomine_engine.files.images import read_rgb, to_jpeg
from holomine_engine.jobs.api import run_job

disk, photos, kept = map(Path, sys.argv[1:])
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", disk], check=True)
survey = {"survey": disk / "s.gpkg"}
jobs = [
    ("detect-photos", {"folder": photos, "out": disk / "s.gpkg"}, 190),
    ("detect-photos", {"folder": photos, "out": disk / "s.gpkg"}, 70),
    ("drape-photo", {**survey, "source": "SIM_0001.JPG", "out": disk / "d.tif"}, 1500),
    ("export-field-pack", {"layers": [disk / "s.gpkg"], "out": disk / "pack"}, 60),
]
room_kb, seen = 64, []
for job, values, step_kb in jobs:
    while True:
        try:
            run_job(job, values)
            break
        except InputError as error:
            seen.append([job, str(error), sorted(path.name for path in disk.iterdir())])
        room_kb += step_kb
        subprocess.run(["mount", "-o", f"remount,size={room_kb}k", disk], check=True)
    room_kb = shutil.disk_usage(disk).used // 1024 + 8
    subprocess.run(["mount", "-o", f"remount,size={room_kb}k", disk], check=True)
shutil.copytree(disk, kept)
print(json.dumps(seen))
"""


def test_a_full_disk_is_named_and_leaves_nothing_half_written(namespaces, flight, whole, tmp_path):
    (tmp_path / "disk").mkdir()
    command = ["unshare", "--map-root-user", "--mount", sys.executable, "-c", FILLING]
    done = subprocess.run(
        [*command, tmp_path / "disk", flight[1] / "photos", tmp_path / "kept"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    before = {"detect-photos": {"s.gpkg", "s.gpkg.cache"}}
    before |= {"drape-photo": before["detect-photos"], "export-field-pack": {"d.tif", *before["detect-photos"]}}
    failures = json.loads(done.stdout)
    assert {job for job, _, _ in failures} == set(before)
    for job, message, names in failures:
        assert ("disk is full" in message, set(names) <= before[job]) == (True, True), (message, names)
    assert contents(tmp_path / "kept/s.gpkg") == whole
    with rasterio.open(tmp_path / "kept/d.tif") as draped:
        assert draped.read(4).mean() > 200


def test_two_jobs_search_for_one_survey_at_once_and_a_foreign_file_is_not_taken_for_a_cache(flight, tmp_path):
    values = {"folder": flight[1] / "photos", "out": tmp_path / "s.gpkg"}
    with contextlib.closing(Cache(values["out"])):
        assert run_job("detect-photos", values).contact_count
    assert [path.name for path in tmp_path.iterdir()] == ["s.gpkg"]
    sql(tmp_path / "s.gpkg.cache", "CREATE TABLE mine (x)")
    with pytest.raises(InputError, match="not HoloMine's cache"):
        run_job("detect-photos", values)


def test_watching_takes_photos_as_they_arrive_and_lets_half_copied_ones_wait(flight, whole, tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "POLL_S", 0.02)
    monkeypatch.setattr(watch, "SETTLE_S", 1.0)
    folder, survey, rounds = tmp_path / "in", tmp_path / "s.gpkg", []
    *early, late = sorted((flight[1] / "photos").iterdir())
    folder.mkdir()
    for path in early:
        shutil.copy(path, folder)

    def copy_slowly():
        content = late.read_bytes()
        with (folder / late.name).open("wb", buffering=0) as file:
            while not rounds:
                file.write(content[file.tell() :][:100])
                time.sleep(0.05)
            file.write(content[file.tell() :])

    def heard(event):
        if "imaged" in event["text"]:
            rounds.append([row["status"] for row in rows(survey, "coverage")])

    threading.Thread(target=copy_slowly, daemon=True).start()
    result = run_job("detect-photos", {"folder": folder, "out": survey, "idle": 0.01}, Progress(heard))
    assert (rounds, reused(result)) == ([["imaged"] * 5, ["imaged"] * 6], 6)
    assert contents(survey)["coverage"] == whole["coverage"]


def test_ctrl_c_ends_a_watch_as_a_success(flight, tmp_path):
    command = [*HOLOMINE, "detect-photos", flight[1] / "photos", "--watch", "--out", tmp_path / "s.gpkg"]
    with running(command, os.environ, None, 120) as process:
        next(line for line in process.stdout if b"imaged" in line)
    assert b"contacts from" in process.stdout.read()
    assert process.returncode == 0
