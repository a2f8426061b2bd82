import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from desktop import NO_NETWORK
from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field
from holomine_engine.work.libraries import EXTRAS
from scenes import DATA

# These files start first, so that neither worker is left with a long one at the end. Each takes 30 s or more.
SLOW = (
    "plugin/test_review.py", "plugin/test_set_up.py", "detection/test_training.py", "plugin/test_desktop.py",
    "plugin/test_field_pack.py", "installing/test_packages.py", "jobs/test_every_job.py", "risk/test_train.py",
    "work/test_resuming.py", "photos/test_adjustment.py", "plugin/test_qgis_process.py", "planning/test_solver.py",
    "plugin/test_", "photos/test_", "sonar/test_detect.py",
)  # fmt: skip
LACKS_TRAINING = re.compile(rf"(No module named '|lacks the library )({'|'.join(EXTRAS['train'])})\b")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: next((rank for rank, name in enumerate(SLOW) if name in item.nodeid), len(SLOW)))


def skipped_if_training(report, place):
    """The engine under Wine has no training libraries. Anywhere else, a missing one is a failure."""
    if os.name == "nt" and report.failed and (found := LACKS_TRAINING.search(report.longreprtext)):
        report.outcome = "skipped"
        report.longrepr = (str(place), 0, f"training is not run under Wine: it needs {found[2]}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return skipped_if_training((yield), collector.path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return skipped_if_training((yield), item.path)


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the public data is not at {DATA}")
    return DATA


@pytest.fixture(scope="session")
def namespaces():
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "--mount", "true"]).returncode:
        pytest.skip("it needs Linux, where a user may make network and mount namespaces")


@pytest.fixture(scope="session")
def flight(tmp_path_factory):
    """Six rendered photos from 4 m over five mines: the field, its folder and the GPS shift."""
    folder, rng = tmp_path_factory.mktemp("flight"), np.random.default_rng(3)
    field = make_field((8, 8), 0.004, 5, rng, clutter_per_m2=0.1)
    drone = Drone(size=(1400, 1050), height_m=4, own_gps_m=0.2)
    return field, folder, fly(field, drone, lawnmower(field, drone, 2, 3), folder, rng)
