import os
import subprocess
import sys

import pytest

from desktop import ROOT, with_plugin
from scenes import rows

# How this computer reaches its package servers.
NETWORK = {name: value for name, value in os.environ.items() if name.upper().startswith(("PIP_", "SSL_", "HTTPS_"))}
# Each QGIS and each way once. HOLOMINE_EVERY_SET_UP adds the other two pairs.
OLDEST = "HOLOMINE_OLD_QGIS" if "HOLOMINE_OLD_QGIS" in os.environ else "HOLOMINE_QGIS"
WAYS = [("HOLOMINE_QGIS", False), (OLDEST, True)]
WAYS += [(variable, not offline) for variable, offline in WAYS if os.environ.get("HOLOMINE_EVERY_SET_UP")]


@pytest.mark.parametrize(("variable", "offline"), WAYS)
def test_a_clean_profile_sets_up_its_engine_and_finds_mines(variable, offline, flight, tmp_path, request):
    if variable not in os.environ:
        pytest.skip(f"{variable} does not name a QGIS installation; `make test` fetches one")
    home, bundle = tmp_path / "Об'єкт 7", tmp_path / "пам'ять" / "Holo Mine" if offline else None
    home.mkdir()
    if offline:
        request.getfixturevalue("namespaces")
        subprocess.run([sys.executable, ROOT / "tools/build_bundle.py", "linux", bundle], check=True)
    qgis, parameters = with_plugin(home, variable, offline), {"INPUT": flight[1] / "photos", "OUTPUT": home / "s.gpkg"}
    variables = {"HOLOMINE_PYTHON": "", **({} if offline else NETWORK)}
    seen = qgis.drive("set_up_and_detect", variables, parameters=parameters, bundle=bundle)
    assert "Run HoloMine > Set up engine" in seen["too_early"]
    assert ("Cancelled" in seen["cancelled"], "The engine is set up" in seen["set_up"]) == (True, True), seen
    assert seen["left"] == {"files": [], "programs": []}
    assert len(set(seen["progress"])) > 5
    assert len(rows(home / "s.gpkg", "contacts")) >= len(flight[0].mines), seen["detect"]
    assert all(text in seen["doctor"] for text in ("Every check passed", "Training libraries: not installed"))
    assert [path.name for path in (home / ".local/share").glob("holomine*")] == ["holomine-engine"]
    assert (home / "holomine.zip").stat().st_size < 25e6
