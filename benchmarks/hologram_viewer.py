"""The viewer's speed in real QGIS, and the manual's picture of it.

HOLOMINE_QGIS=.build/qgis-3.44 PYTHONPATH=tests python benchmarks/hologram_viewer.py docs/holograms.png
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from desktop import with_plugin
from holomine_engine.holograms.sample import write_sample

if __name__ == "__main__":
    picture = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as home:
        qgis = with_plugin(Path(home))
        raw = write_sample(Path(home, "raw"), 35.25, 49.5).parent
        scene = {"raw": raw, "folder": home, "first": "simulated_2"}
        for action, taken_ms in qgis.drive("hologram_scenarios.timings", **scene).items():
            print(f"{action}: {taken_ms:.0f} ms")
        qgis.drive("hologram_scenarios.screenshot", **scene, permittivity=6, picture=picture)
    Image.open(picture).convert("RGB").point(lambda level: level | 3).save(picture, optimize=True)  # 6 bits: smaller.
