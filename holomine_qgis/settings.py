"""Where the plugin's files and the two Pythons are."""

import os
import sys
from pathlib import Path

from qgis.core import QgsProcessingException, QgsSettings

from ..holomine_engine.installing.platforms import NAME, data_folder, pins
from ..holomine_engine.language import tr
from ..holomine_engine.work.launching import PINS_FILE, python_in

ROOT = Path(__file__).parents[1]
ICON = str(ROOT / "resources" / "icons" / "holomine.svg")
PYTHON_KEY = "holomine/engine_python"


def engine_python() -> Path:
    """The Python that the engine is installed in."""
    named = os.environ.get("HOLOMINE_PYTHON") or QgsSettings().value(PYTHON_KEY, "")
    place = Path(named.strip('"')).expanduser() if named else data_folder() / NAME
    if not (python := python_in(place)):
        cause = tr("There is no Python at {named}.", named=named) if named else tr("HoloMine's engine is not set up.")
    elif (place / PINS_FILE).is_file() and not set(pins("engine")) <= set(
        (place / PINS_FILE).read_text("utf-8").split()
    ):
        cause = tr("The engine was set up for another version of HoloMine.")
    else:
        return python
    raise QgsProcessingException(tr("{cause} Run HoloMine > Set up engine, or holomine:set_up_engine.", cause=cause))


def qgis_python() -> Path:
    """The Python that QGIS is built on. On Windows and macOS, sys.executable is QGIS itself."""
    name = "python{}.{}".format(*sys.version_info[:2])
    program = Path(sys.executable)
    places = (Path(sys.prefix, "python.exe"), Path(sys.prefix, "bin", name), program.parent / "bin" / name)
    if found := next(
        (path for path in (*places, program.with_name("python"), program.with_name(name)) if path.is_file()), None
    ):
        return found
    raise QgsProcessingException(tr("QGIS's own Python was not found. Set the engine up by hand: see the help."))
