"""The viewer's speed in real QGIS.

HOLOMINE_QGIS=.build/qgis-3.44 PYTHONPATH=tests python benchmarks/hologram_viewer.py
"""

import tempfile
from pathlib import Path

from desktop import with_plugin
from holomine_engine.holograms.sample import write_sample

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        qgis = with_plugin(Path(home))
        raw = write_sample(Path(home, "raw"), 35.25, 49.5).parent
        scene = {"raw": raw, "folder": home, "first": "simulated_2"}
        for action, taken_ms in qgis.drive("hologram_scenarios.timings", **scene).items():
            print(f"{action}: {taken_ms:.0f} ms")
