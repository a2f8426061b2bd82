import os

import pytest

from desktop import with_plugin


@pytest.fixture(scope="session")
def qgis(tmp_path_factory):
    if "HOLOMINE_QGIS" not in os.environ:
        pytest.skip("HOLOMINE_QGIS does not name a QGIS installation; `make test` fetches one")
    return with_plugin(tmp_path_factory.mktemp("home"))
