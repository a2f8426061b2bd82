"""The set-up-engine job. The environment is built aside and tested, so a failure leaves the one in use as it was."""

import hashlib
import importlib.util
import json
import os
import platform
import shutil
import sys
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.disk import read_text, write_whole
from ..files.folders import exchange
from ..files.in_use import when_free
from ..language import tr
from ..results.upkeep import SetUpResult
from ..work.launching import PINS_FILE, engine_command, engine_environment, lines_of, python_in, start
from ..work.progress import Progress
from .platforms import BUNDLE_FORMAT, NAME, PLATFORMS, PYTHON, REQUIREMENTS, data_folder, pins, this_platform

FREE_GB = {False: 1.5, True: 12 if sys.platform == "linux" else 4}  # Without and with the training libraries.
_PIP = ("--disable-pip-version-check", "--no-input", "--only-binary=:all:", "--progress-bar=off", "--retries=2")
_OFFLINE = tr("If this computer has no network, or one that blocks downloads, choose a bundle.")


def _run(
    command: Sequence[Any],
    failure: str,
    environment: Mapping[str, str] | None = None,
    heard: Callable[[str], None] | None = None,
) -> str:
    lines = []
    with start(command, environment) as process:
        try:
            for line in filter(None, lines_of(process)):
                lines.append(line.decode(errors="replace").rstrip())
                if heard:
                    heard(lines[-1])
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise InputError("\n".join([failure, *lines[-6:]]))
    return "\n".join(lines)


def _temporary_files_in(scratch: Path) -> dict[str, str]:
    """Variables for a program that may be killed, and would leave its temporary files for ever."""
    return dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))


def _own_pip() -> list[Any]:
    """QGIS's Python may come without pip, and only with the wheel from which pip would be installed."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    bundled = importlib.util.find_spec("ensurepip")
    for wheel in Path(bundled.origin).parent.glob("_bundled/pip-*.whl") if bundled and bundled.origin else ():
        return [sys.executable, wheel / "pip"]
    raise InputError(tr("This Python has no pip. Install python3-pip, or choose a bundle."))


def conda_python(name: str, path: list[str], channel: str, cache: Path, prefix: Path | None) -> str:
    """Fetch conda-forge's Python for the platform `name` into `cache` and, if one is given, install it in `prefix`."""
    target = PLATFORMS[name]
    request = {"path": path, "channel": channel, "specs": [f"python=={PYTHON}", "pip", target.openmp]}
    more = {"subdir": target.subdir, "system": target.system, "cache": str(cache), "prefix": prefix and str(prefix)}
    program = Path(__file__).with_name("conda_python.py")
    return _run(
        [sys.executable, "-X", "utf8", program, json.dumps(request | more)],
        tr("Python could not be fetched. {advice}", advice=_OFFLINE),
    )


def _check_bundle(bundle: Path, name: str, wanted: list[str]) -> None:
    if not (bundle / "bundle.json").is_file():
        raise InputError(tr("{bundle} holds no bundle.json. Choose the folder that make bundle wrote.", bundle=bundle))
    facts = json.loads(read_text(bundle / "bundle.json"))
    if facts["format"] > BUNDLE_FORMAT or not set(pins("engine")) <= set(facts["pins"]):
        raise InputError(tr("The bundle is for another version of HoloMine. Install the plugin's zip that is in it."))
    if facts["platform"] != name:
        raise InputError(
            tr(
                "The bundle is for {platform}, and this computer needs the one for {name}.",
                platform=facts["platform"],
                name=name,
            )
        )
    if not set(wanted) <= set(facts["pins"]):
        raise InputError(tr("The bundle was made without the extra libraries. Untick them, or make one with EXTRAS."))
    for file, expected in facts["sha256"].items():
        if not (bundle / file).is_file() or hashlib.sha256((bundle / file).read_bytes()).hexdigest() != expected:
            raise InputError(tr("{file} is missing from the bundle, or damaged. Copy the bundle again.", file=file))


def _install_python(name: str, bundle: Path | None, scratch: Path, prefix: Path) -> None:
    wheels = bundle / "bootstrap" if bundle else scratch
    if not bundle:
        _run(
            [*_own_pip(), "download", *_PIP, "--no-deps", "--dest", wheels, *pins("setup")],
            tr("Nothing could be downloaded. {advice}", advice=_OFFLINE),
            os.environ | _temporary_files_in(scratch),
        )
    # A Mac's bundle has one for each kind of processor.
    wheel = max(wheels.glob("*.whl"), key=lambda path: platform.machine().lower() in path.name)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch / "rattler")
    # From a copy, as rattler cannot read a network share whose server has a Cyrillic name.
    for file in (bundle / "python").glob("*/*") if bundle else ():
        write_whole(scratch / "channel" / file.parent.name / file.name, file.read_bytes())
    channel = (scratch / "channel").as_uri() if bundle else "conda-forge"
    conda_python(name, [str(scratch / "rattler")], channel, scratch / "cache", prefix)


def _install_libraries(python: Path, wanted: list[str], bundle: Path | None, scratch: Path, progress: Progress) -> None:
    """Install them with pip, and test them."""
    environment = engine_environment(python) | _temporary_files_in(scratch)
    seen = set()

    def heard(line: str) -> None:
        if line.startswith(("Collecting", "Processing")):
            seen.add(line)
            progress.update(0.25 + 0.4 * min(1, len(seen) / len(wanted)), tr("Fetching libraries: {line}", line=line))
        elif line.startswith("Installing"):
            progress.update(0.7, tr("Installing libraries"))

    source = ["--isolated", "--no-index", "--find-links", (bundle / "wheels").as_uri()] if bundle else []
    # The test compiles the modules that the engine uses, which are a small part of all.
    options = [*_PIP, "--no-compile", "--no-warn-script-location", *source]
    pip = [python, "-I", "-X", "utf8", "-m", "pip", "install", *options, *wanted]
    _run(
        pip, tr("The libraries could not be installed. {advice}", advice="" if bundle else _OFFLINE), environment, heard
    )
    progress.update(0.9, tr("Testing the engine"))
    _run([*engine_command(python), "doctor"], tr("The new engine does not work."), environment)


def set_up_engine(
    *, training: bool, dask: bool, bundle: Path | None, folder: Path | None, progress: Progress
) -> SetUpResult:
    """Install Python and the libraries in a folder of their own, test them, and only then replace an earlier engine."""
    if not REQUIREMENTS.is_dir():
        raise InputError(tr("This HoloMine was installed with pip, which has set its engine up already."))
    name = this_platform()
    target = (folder or data_folder()) / NAME
    wanted = pins("engine", *["train"] * training, *["cluster"] * dask)
    if target.exists() and not (target / PINS_FILE).is_file():
        raise InputError(tr("{target} exists, and is not HoloMine's engine. Choose another folder.", target=target))
    if bundle:
        progress.update(0, tr("Checking the bundle"))
        _check_bundle(bundle, name, wanted)
    # The name is short, as Windows allows 260 characters in a path and some libraries need half of them.
    scratch = target.with_name(f"{NAME}-work")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        if shutil.disk_usage(scratch).free < FREE_GB[training] * 1e9:
            raise InputError(
                tr(
                    "Set-up needs {free_gb:g} GB free in {parent}. Free some, or choose another folder.",
                    free_gb=FREE_GB[training],
                    parent=target.parent,
                )
            )
        prefix = scratch / "env"
        progress.update(0.05, tr("Installing Python"))
        _install_python(name, bundle, scratch, prefix)
        _install_libraries(python_in(prefix) or prefix, wanted, bundle, scratch, progress)
        (prefix / PINS_FILE).write_text("\n".join(wanted), encoding="utf-8")
        if target.exists():
            exchange(prefix, target)
        else:
            when_free(target, lambda: prefix.rename(target))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return SetUpResult(
        [
            tr(
                "The engine is set up in {target}, with Python {python} and {wanted} libraries.",
                target=target,
                python=PYTHON,
                wanted=len(wanted),
            )
        ],
        engine=str(target),
    )
