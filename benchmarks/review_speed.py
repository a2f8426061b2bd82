"""How long the review panel takes to answer a key: HOLOMINE_QGIS=.build/qgis-3.44 python benchmarks/review_speed.py

It drives real QGIS, docked beside the map, on surveys whose contacts have four views each.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from desktop import with_plugin
from reviews import plain_survey

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        qgis = with_plugin(Path(name))
        starts = [qgis.drive("start_up_seconds") for _ in range(4)][1:]  # The first also compiles it.
        print(f"The plugin adds {1000 * np.median(starts):.0f} ms to QGIS's start")
        for count in (1_000, 50_000):
            survey = Path(name, f"{count}.gpkg")
            plain_survey(survey, np.random.default_rng(0).random((count, 2)) * 5 * count**0.5, views=4)
            print(f"{count:,} contacts, {survey.stat().st_size / 1e6:.0f} MB")
            for action, spans in qgis.drive("review_scenarios.timings", survey=survey, presses=100).items():
                print(f"  {action}: median {1000 * np.median(spans):.0f} ms, slowest {1000 * max(spans):.0f} ms")
