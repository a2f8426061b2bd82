"""Set the Windows engine up from a bundle under Wine, as a user would, and run the engine's tests in it.

    python tools/under_wine.py FOLDER [--dask] [PYTEST'S ARGUMENTS]

FOLDER keeps the bundle for the next run. All else is made anew. With --dask, set-up installs that too.
"""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import build_bundle
from build_zip import ROOT, build
from holomine_engine.installing.job import conda_python
from holomine_engine.installing.platforms import NAME, PLATFORMS, PYTHON, pins
from wine import Wine, booted

HOME = "Розмінування 2027"  # All is installed and tested in here.
SHARE = ("офіс", "спільна тека")  # The names of a server and of its share. Both are only a folder of Wine's.
DEVELOPERS_FILES = ("tests", "benchmarks", "tools", "requirements", "pyproject.toml")
FOR_TESTS = {"pytest", "pluggy", "iniconfig", "pygments", "colorama", "pygeodesy"}
FOR_TESTS |= {"scikit-learn", "joblib", "threadpoolctl"}


def bundle_in(folder: Path, extras: list[str]) -> Path:
    """A bundle with the plugin as it is now."""
    facts = folder / "bundle.json"
    if not facts.exists() or not set(pins("engine", *extras)) <= set(json.loads(facts.read_text())["pins"]):
        shutil.rmtree(folder, ignore_errors=True)
        build_bundle.main("windows", folder, extras)
    build(folder / "holomine.zip")
    return folder


def copy_in(home: Path, bundle: Path) -> Path:
    """Install the bundle's plugin, with the tests beside it. Returns its folder."""
    shutil.copytree(bundle, home / "bundle", copy_function=os.link)
    with zipfile.ZipFile(bundle / "holomine.zip") as archive:
        archive.extractall(home)
    plugin = home / "holomine"
    for name in DEVELOPERS_FILES:
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, plugin / name, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True
            )
        else:
            shutil.copy(ROOT / name, plugin)
    (home / "shared").symlink_to(ROOT.absolute().parent / "shared")  # The public data, if it is there.
    return plugin


def add_test_libraries(engine: Path) -> None:
    """With this computer's pip, as Wine is given no network settings."""
    wanted = [pin for pin in pins("dev", "train") if pin.partition("==")[0] in FOR_TESTS]
    target = [f"--python-version={PYTHON}", f"--platform={PLATFORMS['windows'].wheel_tags[0]}", "--only-binary=:all:"]
    options = ["--quiet", "--no-deps", "--no-compile", "--root-user-action=ignore", *target]
    pip = [sys.executable, "-m", "pip", "install", *options, "--target", engine / "Lib/site-packages"]
    subprocess.run([*pip, *wanted], check=True)


def add_share(wine: Wine, bundle: Path) -> str:
    """A network share, with the bundle in it. Returns its Windows name."""
    shutil.copytree(bundle, wine.prefix.joinpath("dosdevices", "unc", *SHARE, "bundle"), copy_function=os.link)
    return "\\\\" + "\\".join(SHARE)


def main(folder: Path, arguments: list[str]) -> int:
    options = [word for word in arguments if word == "--dask"]
    bundle = bundle_in(folder / "bundle", ["cluster"] if options else [])
    shutil.rmtree(folder / "wine", ignore_errors=True)
    with booted(folder / "wine") as wine:
        home = wine.drive / HOME
        plugin = copy_in(home, bundle)
        # In place of QGIS's own Python, which runs set-up.
        first = wine.drive / "QGIS" / "python.exe"
        conda_python("windows", [], (bundle / "python").as_uri(), folder / "wine" / "cache", first.parent)
        wine.keep_desktop(first)
        places = ["--bundle", wine.name_of(home / "bundle"), "--folder", wine.name_of(home)]
        if code := wine.run([wine.name_of(first), "run_engine.py", "set-up-engine", *options, *places], plugin, {}):
            return code
        add_test_libraries(home / NAME)
        (home / "тимчасові").mkdir()
        share = add_share(wine, bundle)
        variables = {
            "PYTHONUTF8": "1",  # For the tests' own files. The engine must name the encoding of each of its own.
            "PYTHONWARNDEFAULTENCODING": "1",
            "PYTHONPATH": wine.name_of(plugin),
            "PYTHONUNBUFFERED": "1",
            "WINEPATH": wine.name_of(home / NAME / "Library" / "bin"),
            "PYTEST_DEBUG_TEMPROOT": wine.name_of(home / "тимчасові"),
            "HOLOMINE_TEST_SHARE": share,
            "HOLOMINE_TEST_BUNDLE": f"{share}\\bundle",
        }
        pytest = [wine.name_of(home / NAME / "python.exe"), "-m", "pytest"]
        return wine.run([*pytest, *(word for word in arguments if word not in options)], plugin, variables)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute(), sys.argv[2:]))
