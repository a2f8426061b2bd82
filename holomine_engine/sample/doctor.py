"""The doctor job. Libraries are imported only inside its checks, as any of them may be what is broken."""

import importlib
import platform
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import metadata
from typing import Any

from .. import __version__
from ..errors import InputError
from ..language import tr
from ..results import Result
from ..work.libraries import ENGINE, EXTRAS, TICKS
from ..work.progress import Progress

AGAIN = tr("Run HoloMine > Set up engine again, or install requirements/engine.txt.")
LEAST_MEMORY_GB = 4
LEAST_FREE_GB = 2
# Words in an error, and what to do about it.
_ADVICE = {
    "libgomp": tr("Install the system's OpenMP library, libgomp1, or use Set up engine, which brings it."),
    "libomp": tr("Install the OpenMP library, libomp, or use Set up engine, which brings it."),
    "DLL": tr("Install Microsoft's Visual C++ runtime, and ask whether an antivirus blocks the engine's folder."),
    "WinError": tr("Ask whether an antivirus or a policy blocks the engine's folder, or set it up in another."),
    "proj.db": tr("Unset PROJ_DATA and PROJ_LIB, which lead to another program's files."),
    "disk is full": tr("Free some space in the temporary folder."),
}


def _library(module: str) -> str:
    """The module's own version first, as a GPU build of it is installed under another name."""
    return str(getattr(importlib.import_module(module), "__version__", None) or metadata.version(ENGINE[module]))


def _extra(name: str) -> str:
    versions = {
        package: next((found.version for found in metadata.distributions(name=package)), None)
        for package in EXTRAS[name].values()
    }
    if not any(versions.values()):
        return tr("not installed; tick {option} in Set up engine if you need it", option=tr(TICKS[name]))
    if missing := [package for package, version in versions.items() if not version]:
        raise InputError(tr("{missing} is missing.", missing=", ".join(missing)))
    first: Any = importlib.import_module(next(iter(EXTRAS[name])))
    listed = ", ".join(f"{package} {version}" for package, version in versions.items())
    if name != "train":
        return listed
    device = first.cuda.get_device_name() if first.cuda.is_available() else tr("the processor")
    return tr("{listed}; training runs on {device}", listed=listed, device=device)


def _computer() -> str:
    import psutil

    from ..work.threads import CORES

    memory_gb = psutil.virtual_memory().total / 1e9
    free_gb = shutil.disk_usage(tempfile.gettempdir()).free / 1e9
    remark = ". " + tr("Large jobs may fail") if memory_gb < LEAST_MEMORY_GB or free_gb < LEAST_FREE_GB else ""
    return (
        tr(
            "{cores} cores, {memory_gb:.0f} GB of memory, {free_gb:.0f} GB free for temporary files",
            cores=CORES,
            memory_gb=memory_gb,
            free_gb=free_gb,
        )
        + remark
    )


def _self_test(name: str) -> str:
    return str(getattr(importlib.import_module(".self_tests", __package__), name)())


def doctor(*, progress: Progress) -> Result:
    """Check the libraries, and run a small test of each part."""
    checks: dict[str, Callable[[], str]] = {package: partial(_library, module) for module, package in ENGINE.items()}
    checks |= {tr(TICKS[name]): partial(_extra, name) for name in EXTRAS}
    checks[tr("Computer")] = _computer
    tests = {
        "coordinates": tr("Test of coordinates"),
        "models": tr("Test of models"),
        "detection": tr("Test of detection"),
        "risk": tr("Test of risk"),
        "planning": tr("Test of planning"),
    }
    checks |= {title: partial(_self_test, name) for name, title in tests.items()}
    lines = [
        tr(
            "HoloMine {version}, Python {python_version} on {platform}",
            version=__version__,
            python_version=platform.python_version(),
            platform=platform.platform(),
        )
    ]
    failures = []
    for number, (title, check) in enumerate(checks.items()):
        progress.update(number / len(checks), tr("Checking: {title}", title=title))
        try:
            lines.append(f"{title}: {check()}")
        except Exception as error:  # A broken library can raise anything.
            advice = next((text for words, text in _ADVICE.items() if words in str(error)), AGAIN)
            cause = " ".join(str(error).split())[:300]
            failures.append(tr("FAILED: {title}: {cause} {advice}", title=title, cause=cause, advice=advice))
    if failures:
        for line in lines:
            progress.info(line)
        raise InputError("\n".join(failures))
    return Result([*lines, tr("Every check passed.")])
