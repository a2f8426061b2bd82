"""Take all the manual's pictures in real QGIS: python tools/screenshots.py docs"""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from desktop import with_plugin
from holomine_engine.holograms.sample import write_sample


def take_pictures(home: Path, folder: Path) -> None:
    qgis = with_plugin(home)
    sheets = qgis.drive("manual_scenarios.tutorial", folder=folder, work=home / "tutorial")
    page = ["-png", "-r", "100", "-f", "2", "-singlefile", sheets, folder / "task-sheet"]
    subprocess.run([qgis.prefix / "bin/pdftoppm", *page], check=True)
    qgis.drive("manual_scenarios.sample_project", folder=folder)
    raw = write_sample(home / "raw", 35.25, 49.5).parent
    qgis.drive("manual_scenarios.holograms", folder=folder, raw=raw)


def save_small(picture: Path, target: Path) -> None:
    """A palette makes it a third of the size. The pictures ship in the plugin's zip."""
    colours = Image.open(picture).convert("RGB").quantize(255, Image.Quantize.FASTOCTREE)
    colours.save(target, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as taken:
        take_pictures(Path(home), Path(taken))
        for path in Path(taken).iterdir():
            save_small(path, Path(sys.argv[1], path.name))
