"""How long the review panel takes to answer a key, and the plugin to start.

    HOLOMINE_QGIS=.build/qgis-3.44 python benchmarks/review_speed.py [FLIGHTS...]

It drives real QGIS, with the panel docked beside the map. Each flight has 1,250 contacts with three views each.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from desktop import with_plugin
from large_survey import CONTACTS, FLIGHTS, write_survey
from reviews import CORNER

STARTS = 3
PRESSES = 100

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        qgis = with_plugin(Path(name))  # Installing it also compiles it to bytecode.
        starts = [qgis.drive("start_up_seconds") for _ in range(STARTS)]
        print(f"The plugin adds {1000 * np.median(starts):.0f} ms to QGIS's start", flush=True)
        for flights in map(int, sys.argv[1:] or (1, FLIGHTS)):
            survey = Path(name, f"{flights}.gpkg")
            write_survey(survey, CORNER, 32636, flights)
            print(f"{flights * CONTACTS:,} contacts, {survey.stat().st_size / 1e6:.0f} MB", flush=True)
            for action, spans in qgis.drive("review_scenarios.timings", survey=survey, presses=PRESSES).items():
                clock, cpu = (f"{np.median(ms):.0f} ms, slowest {ms.max():.0f} ms" for ms in 1000 * np.array(spans).T)
                print(f"  {action}, {len(spans)} times: median {clock} (CPU {cpu})", flush=True)
