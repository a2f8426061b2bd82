"""Take the manual's pictures of the sample project in real QGIS: python tools/screenshots.py docs"""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from desktop import with_plugin

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        qgis, pictures = with_plugin(Path(name)), Path(name, "pictures")
        pictures.mkdir()
        sheets = qgis.drive("manual_scenarios.pictures", folder=pictures)
        page = ["-png", "-r", "110", "-f", "2", "-singlefile", sheets, pictures / "task-sheet"]
        subprocess.run([qgis.prefix / "bin/pdftoppm", *page], check=True)
        for path in pictures.iterdir():
            # A palette makes them a third of the size, and they ship in the plugin's zip.
            Image.open(path).convert("RGB").quantize(255, Image.Quantize.FASTOCTREE).save(
                Path(sys.argv[1], path.name), optimize=True
            )
