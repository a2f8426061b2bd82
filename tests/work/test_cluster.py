import os
import shutil
import subprocess
import sys
import time

import pytest
import rasterio
from distributed import Client, LocalCluster

from desktop import ROOT
from holomine_engine.errors import InputError
from holomine_engine.jobs.api import run_job
from holomine_engine.work.progress import Progress
from scenes import contents, ground, raster_file, with_mines

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Dask's own local cluster hangs as it starts under Wine 8")


@pytest.fixture
def cluster():
    """A scheduler on loopback, and a function that starts a worker process for it."""
    workers = []
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with LocalCluster(n_workers=0, **options) as scheduler, Client(scheduler, set_as_default=False) as client:

        def add_worker(*before, folder=ROOT):
            command = ["-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--host", "127.0.0.1"]
            quiet = ["--no-nanny", "--no-dashboard", "--nthreads", "1"]
            known = len(client.nthreads())
            workers.append(subprocess.Popen([*before, sys.executable, *command, *quiet], cwd=folder))
            client.wait_for_workers(known + 1, timeout=60)
            return workers[-1]

        yield scheduler.scheduler_address, add_worker
        for worker in workers:
            worker.kill()
            worker.wait()


def test_two_workers_give_the_same_survey_also_when_one_is_killed(cluster, flight, tmp_path):
    address, add_worker = cluster
    doomed, _ = add_worker(), add_worker()
    placing = rasterio.Affine(0.004, 0, 500_000, 0, -0.004, 5_500_000)
    picture = with_mines(ground((6000, 400)), [(200, 300), (5500, 200)]).transpose(2, 0, 1)
    raster = raster_file(tmp_path / "o.tif", picture, placing, "EPSG:32636", tiled=True)

    run_job("simulate-sonar", {"survey": True, "line_length": 20, "out": tmp_path / "lines"})

    def kill_one(event):
        if event["text"].startswith("Searching photos: 1 "):
            doomed.kill()

    for job, values in (
        ("detect-raster", {"raster": raster}),
        ("detect-sonar", {"records": tmp_path / "lines"}),
        ("detect-photos", {"folder": flight[1] / "photos"}),
    ):
        run_job(job, {**values, "out": tmp_path / f"{job}-here.gpkg"})
        run_job(job, {**values, "out": tmp_path / f"{job}-there.gpkg", "scheduler": address}, Progress(kill_one))
        assert contents(tmp_path / f"{job}-there.gpkg") == contents(tmp_path / f"{job}-here.gpkg")
    assert doomed.poll() is not None


def test_workers_with_another_engine_or_other_files_are_refused(cluster, namespaces, flight, tmp_path):
    address, add_worker = cluster
    values = {"folder": flight[1] / "photos", "out": tmp_path / "s.gpkg", "scheduler": address}
    with pytest.raises(InputError, match="has no workers"):
        run_job("detect-photos", values)
    hidden = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']
    blind = add_worker(*hidden, values["folder"])
    with pytest.raises(InputError, match=r"does not see .*SIM_0001"):
        run_job("detect-photos", values)
    blind.terminate()
    blind.wait()
    time.sleep(0.3)
    shutil.copytree(ROOT / "holomine_engine", tmp_path / "other/holomine_engine")
    (tmp_path / "other/holomine_engine/errors.py").write_text("class InputError(Exception): pass")
    add_worker(folder=tmp_path / "other")
    with pytest.raises(InputError, match="has another HoloMine"):
        run_job("detect-photos", values)
    assert not list(tmp_path.glob("s.gpkg*"))
