"""All of HoloMine's computation. It runs in its own process and never imports QGIS or Qt.

This is also the Python API. Each job is a function here: `holomine detect-photos` is `detect_photos`. `open_survey`
reads a survey and records decisions in it. Each name is loaded when it is first used.
"""

import importlib
import os
from typing import Any

__version__ = "0.3.0"

# ONNX Runtime reports its use from native code unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# NumPy and SciPy each bring an OpenBLAS, whose idle threads spin for 2 to this power cycles, and hold up the other's.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")

_MODULES = {"InputError": "errors", "Result": "results", "open_survey": "survey.handle"}


def _imported(module: str) -> Any:
    return importlib.import_module(f".{module}", __name__)


def _jobs() -> dict[str, Any]:
    return {job.python_name: job for job in _imported("jobs").JOBS.values()}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return [*_MODULES, *_jobs()]
    if name in _MODULES:
        return getattr(_imported(_MODULES[name]), name)
    # Every job's name has two words but the doctor's. Python also asks here for each package that it imports.
    if (name == "doctor" or "_" in name.strip("_")) and name in _jobs():
        return globals().setdefault(name, _imported("jobs.api").function_for(_jobs()[name]))
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]
