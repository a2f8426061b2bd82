"""Set the Windows engine up from a bundle under Wine, as a user would, and run the engine's tests in it.

    python tools/under_wine.py FOLDER [PYTEST'S ARGUMENTS]

FOLDER keeps the bundle for the next run. All else is made anew.
"""

import json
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


def bundle_in(folder: Path) -> Path:
    """A bundle with Dask, and with the plugin as it is now."""
    facts = folder / "bundle.json"
    if not facts.exists() or json.loads(facts.read_text())["pins"] != pins("engine", "cluster"):
        shutil.rmtree(folder, ignore_errors=True)
        build_bundle.main("windows", folder, ["cluster"])
    build(folder / "holomine.zip")
    return folder


def copy_in(home: Path, bundle: Path) -> Path:
    """Install the bundle's plugin, with the tests beside it. Returns its folder."""
    shutil.copytree(bundle, home / "bundle", copy_function=lambda source, target: Path(target).hardlink_to(source))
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


def add_share(wine: Wine) -> str:
    """Returns its Windows name."""
    wine.prefix.joinpath("dosdevices", "unc", *SHARE).mkdir(parents=True)
    return "\\\\" + "\\".join(SHARE)


def main(folder: Path, arguments: list[str]) -> int:
    bundle = bundle_in(folder / "bundle")
    shutil.rmtree(folder / "wine", ignore_errors=True)
    with booted(folder / "wine") as wine:
        home = wine.drive / HOME
        plugin = copy_in(home, bundle)
        # In place of QGIS's own Python, which runs set-up.
        first = wine.drive / "QGIS" / "python.exe"
        conda_python("windows", [], (bundle / "python").as_uri(), folder / "wine" / "cache", first.parent)
        wine.keep_desktop(first)
        places = ["--bundle", wine.name_of(home / "bundle"), "--folder", wine.name_of(home)]
        if code := wine.run([wine.name_of(first), "run_engine.py", "set-up-engine", "--dask", *places], plugin, {}):
            return code
        add_test_libraries(home / NAME)
        (home / "тимчасові").mkdir()
        variables = {
            "PYTHONUTF8": "1",  # For the tests' own files. The engine must name the encoding of each of its own.
            "PYTHONWARNDEFAULTENCODING": "1",
            "PYTHONPATH": wine.name_of(plugin),
            "PYTHONUNBUFFERED": "1",
            "WINEPATH": wine.name_of(home / NAME / "Library" / "bin"),
            "PYTEST_DEBUG_TEMPROOT": wine.name_of(home / "тимчасові"),
            "HOLOMINE_TEST_SHARE": add_share(wine),
            "HOLOMINE_TEST_BUNDLE": wine.name_of(home / "bundle"),
        }
        return wine.run([wine.name_of(home / NAME / "python.exe"), "-m", "pytest", *arguments], plugin, variables)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute(), sys.argv[2:]))
