"""Where the plugin's files and the engine's Python are."""

import os
from pathlib import Path

from qgis.core import QgsProcessingException, QgsSettings
from qgis.PyQt.QtCore import QCoreApplication

ROOT = Path(__file__).parents[1]
ICON = str(ROOT / "resources" / "icons" / "holomine.svg")
PYTHON_KEY = "holomine/engine_python"


def tr(text: str) -> str:
    return str(QCoreApplication.translate("HoloMine", text))


def python_in(place: Path) -> Path | None:
    """The Python program itself, or the one in an environment's folder."""
    return next(
        (path for name in ("", "bin/python", "Scripts/python.exe", "python.exe") if (path := place / name).is_file()),
        None,
    )


def engine_python() -> Path:
    named = os.environ.get("HOLOMINE_PYTHON") or QgsSettings().value(PYTHON_KEY, "")
    if named and (python := python_in(Path(named.strip('"')).expanduser())):
        return python
    cause = tr("There is no Python at {}.").format(named) if named else tr("HoloMine's engine is not set up.")
    advice = tr(
        "Make a Python 3.11+ environment with the libraries in {}, then name it under "
        "HoloMine > Choose engine environment, or in the HOLOMINE_PYTHON variable."
    )
    raise QgsProcessingException(f"{cause} {advice.format(ROOT / 'requirements' / 'engine.txt')}")
