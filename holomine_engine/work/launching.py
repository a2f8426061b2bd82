"""Starting the engine's Python from inside another program, following it and stopping it. Standard library only."""

import os
import signal
import subprocess  # nosec B404
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, Queue
from typing import IO, Any

ROOT = Path(__file__).parents[2]
PINS_FILE = "holomine-pins.txt"  # In an environment that set-up-engine made.
_STOP_VARIABLE = "HOLOMINE_STOP_FILE"
_POLL_S = 0.1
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


def lines_of(process: "subprocess.Popen[bytes]") -> Iterator[bytes]:
    """Each line that it prints, and an empty one several times a second while it is silent, so that we can stop."""
    lines: Queue[bytes | None] = Queue()

    def read() -> None:
        for line in process.stdout or ():
            lines.put(line)
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            line = lines.get(timeout=_POLL_S)
        except Empty:
            line = b""
        if line is None:
            process.wait()
            return
        yield line


@contextmanager
def running(
    command: Sequence[Any], environment: Mapping[str, str], log: IO[bytes] | None, grace_s: float
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a job. If it still runs when the block ends, it is asked to stop, and has `grace_s` to tidy up."""
    with tempfile.TemporaryDirectory() as folder:
        stop_file = Path(folder, "stop")
        process = start(command, {**environment, _STOP_VARIABLE: str(stop_file)}, log)
        try:
            yield process
        finally:
            if os.name == "nt":  # It has no signal for a program without a window: `terminate` kills at once.
                stop_file.touch()
            else:
                process.terminate()
            try:
                process.wait(grace_s)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def stop_when_asked() -> None:
    """In a job's own process: from now on, a request to stop acts like Ctrl+C, so that the job tidies up."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def watch(stop_file: Path) -> None:
        while not stop_file.exists():
            time.sleep(_POLL_S)
        signal.raise_signal(signal.SIGINT)

    if os.name == "nt" and (name := os.environ.pop(_STOP_VARIABLE, None)):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=watch, args=(Path(name),), daemon=True).start()
