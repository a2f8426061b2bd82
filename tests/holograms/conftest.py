import tarfile
from itertools import product

import numpy as np
import pytest

from holomine_engine.holograms.sample import rough_ground
from radar import hologram, import_arrays, imported


@pytest.fixture(scope="session")
def published(data, tmp_path_factory):
    """The folder of the imported public scans, and the import's result."""
    folder = tmp_path_factory.mktemp("published")
    with tarfile.open(data / "holograms" / "scans.tar.xz") as archive:
        archive.extractall(folder / "raw", filter="data")
    return folder / "scans", imported(folder)


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """Three mines, which are shallow points, and three other objects, which are deep ones; and six patches of soil."""
    folder, rng, shape, arrays = tmp_path_factory.mktemp("library"), np.random.default_rng(0), (30, 36), {}
    for (number, depth), heading in product({1: 0.03, 2: 0.035, 3: 0.04, 8: 0.09, 9: 0.1, 11: 0.12}.items(), "ABC"):
        echo = 0.15 * hologram(shape, point=(0.07, 0.08, depth), permittivity=4)
        arrays[f"in_bas_{number:02}_{heading}"] = 1500 * (rough_ground(rng, 0.001, shape) + echo)
    for patch, heading in product(range(1, 7), (25, 115, 205, 295)):
        arrays[f"{patch}_{heading}"] = 2000j * rough_ground(rng, 0.02, shape)
    import_arrays(folder, arrays)
    return folder / "scans"
