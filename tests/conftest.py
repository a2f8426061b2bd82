import shutil
import subprocess

import numpy as np
import pytest

from desktop import NO_NETWORK
from holomine_engine.photos.simulation.flight import Drone, fly, lawnmower, make_field
from scenes import DATA


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the public data is not at {DATA}")
    return DATA


@pytest.fixture(scope="session")
def namespaces():
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "--mount", "true"]).returncode:
        pytest.skip("this computer does not let a user make network and mount namespaces")


@pytest.fixture(scope="session")
def flight(tmp_path_factory):
    """Six rendered photos from 4 m over five mines: the field, its folder and the GPS shift."""
    folder, rng = tmp_path_factory.mktemp("flight"), np.random.default_rng(3)
    field = make_field((8, 8), 0.004, 5, rng, clutter_per_m2=0.1)
    drone = Drone(size=(1400, 1050), height_m=4, own_gps_m=0.2)
    return field, folder, fly(field, drone, lawnmower(field, drone, 2, 3), folder, rng)
