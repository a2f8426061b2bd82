"""Starting the engine's Python from inside another program. Standard library only."""

import os
import subprocess  # nosec B404
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).parents[2]
PINS_FILE = "holomine-pins.txt"  # In an environment that set-up-engine made.
# These would make the engine load QGIS's libraries and data in place of its own.
_QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_", "GEOTIFF_", "QT_PLUGIN_PATH", "LD_LIBRARY_PATH", "DYLD_")


def python_in(place: Path) -> Path | None:
    """The Python program itself, or the one in an environment's folder."""
    paths = (place / name for name in ("", "bin/python", "Scripts/python.exe", "python.exe"))
    return next((path for path in paths if path.is_file()), None)


def engine_command(python: Path) -> list[Any]:
    """The command that starts this copy of the engine on that Python. A job's arguments follow it."""
    return [python, "-I", "-X", "utf8", ROOT / "run_engine.py"]


def engine_environment(python: Path) -> dict[str, str]:
    """This program's variables, without those that lead to QGIS."""
    clean = {name: value for name, value in os.environ.items() if not name.upper().startswith(_QGIS_VARIABLES)}
    home = os.environ.get("OSGEO4W_ROOT") or os.environ.get("QGIS_PREFIX_PATH", "/usr")
    folders = [
        name
        for name in clean.get("PATH", "").split(os.pathsep)
        if home == "/usr" or not Path(name).is_relative_to(home)
    ]
    own_libraries = python.parent / "Library" / "bin"  # Where conda-forge keeps them on Windows.
    folders = [str(own_libraries)] * own_libraries.is_dir() + folders
    return {**clean, "PATH": os.pathsep.join(folders), "PROJ_NETWORK": "OFF"}


def start(
    command: Sequence[Any], environment: Mapping[str, str] | None, log: IO[bytes] | None = None
) -> "subprocess.Popen[bytes]":
    """With no shell and no window. Its errors go to `log`, or else with its output."""
    return subprocess.Popen(  # nosec B603
        [str(part) for part in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=log or subprocess.STDOUT,
        env=environment,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
