"""Run the demo's flight in real QGIS and photograph the window: python tools/screenshot.py DEMO PICTURE"""

import sys
import tempfile
from pathlib import Path

from desktop import with_plugin

if __name__ == "__main__":
    demo, picture = (Path(argument).absolute() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as home:
        parameters = {"INPUT": demo / "photos", "BOUNDARY": demo / "task.geojson", "OUTPUT": demo / "survey.gpkg"}
        with_plugin(Path(home)).drive("screenshot", parameters=parameters, picture=picture)
