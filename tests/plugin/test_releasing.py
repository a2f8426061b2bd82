import sys

import pytest
import rasterio

from desktop import ROOT
from holomine_engine.jobs.api import run_job
from minefields import featured, table, train

# An engine for which, as on Windows, no file that QGIS has open can be replaced.
ENGINE = f"""#!/bin/sh
''':'
exec "{sys.executable}" -I "$0" "$@"
'''
import os, sys
sys.path[:0] = [{str(ROOT)!r}, {str(ROOT / "tests")!r}]
from pathlib import Path
from holding import refuse_while_open
from holomine_engine.jobs.cli import main

refuse_while_open(lambda: [Path(os.path.realpath(link)) for link in Path(f"/proc/{{os.getppid()}}/fd").iterdir()])
sys.exit(main(sys.argv[5:]))
"""


def test_qgis_closes_an_output_while_a_job_replaces_it_and_then_shows_the_new_one(qgis, tmp_path):
    engine = tmp_path / "python"
    engine.write_text(ENGINE)
    engine.chmod(0o755)
    grid, raster, pack = featured(tmp_path, side=25), tmp_path / "risk.tif", tmp_path / "pack"
    first, second = (train(grid, models=[key], out=tmp_path / f"{key}.json")[0] for key in ("distance", "logistic"))
    run_job("predict-risk", {"grid": grid, "model": first, "out": raster})
    hazards = table(tmp_path / "h.csv", id=["H-1", "H-2"], lon=[36.11, 36.12], lat=[49.1, 49.1], error_m=[10, 10])
    run_job("export-field-pack", {"layers": [hazards], "stand_off": 30, "out": pack})

    files = {"grid": grid, "model": second, "raster": raster, "hazards": hazards, "pack": pack}
    seen = qgis.drive("releasing_scenarios.run_again", {"HOLOMINE_PYTHON": engine}, **files)
    before, after = seen["before"], seen["after"]
    with rasterio.open(raster) as dataset:
        assert after["risk"] == pytest.approx(dataset.read(1, masked=True).sum()) != before["risk"], seen["log"]
    assert (before["stand_offs"], after["stand_offs"]) == ([30], [60])
    assert (after["layers"], after["styles"]) == (before["layers"], before["styles"])
    assert not list(tmp_path.glob("*-new-*"))
