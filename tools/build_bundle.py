"""Gather all that set-up needs on a computer with no network.

    python tools/build_bundle.py windows|macos|linux FOLDER [train] [cluster]

It fails unless the pinned wheels exist for that platform and need nothing more there.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from email import message_from_bytes
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from build_zip import build
from holomine_engine.installing.job import conda_python
from holomine_engine.installing.platforms import BUNDLE_FORMAT, PLATFORMS, PYTHON, pins

MARKERS = {
    "windows": {"sys_platform": "win32", "os_name": "nt", "platform_system": "Windows", "platform_machine": "AMD64"},
    "macos": {"sys_platform": "darwin", "os_name": "posix", "platform_system": "Darwin", "platform_machine": "arm64"},
    "linux": {"sys_platform": "linux", "os_name": "posix", "platform_system": "Linux", "platform_machine": "x86_64"},
}
INTEL_MAC = "macosx_11_0_x86_64"  # QGIS itself may be built for it, and run translated.


def download(wanted: list[str], tags: tuple[str, ...], folder: Path) -> None:
    """Without dependencies, as pip would choose them for this computer and not for the other."""
    target = [f"--python-version={PYTHON}", *(f"--platform={tag}" for tag in tags), "--only-binary=:all:"]
    subprocess.run(
        [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", *target, "-d", folder, *wanted], check=True
    )


def unmet(folder: Path, name: str) -> list[Requirement]:
    """What the wheels need on that platform, and is not among them."""
    described = {}
    for wheel in folder.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            entry = min((entry for entry in archive.namelist() if entry.endswith(".dist-info/METADATA")), key=len)
            facts = message_from_bytes(archive.read(entry))
        described[canonicalize_name(facts["Name"])] = facts
    markers = MARKERS[name] | {"python_full_version": PYTHON, "python_version": PYTHON.rpartition(".")[0]}
    missing, seen, pending = [], set(), [(package, "") for package in described]
    while pending:
        package, extra = pending.pop()
        for needed in map(Requirement, described[package].get_all("Requires-Dist", [])):
            if needed.marker and not needed.marker.evaluate(markers | {"extra": extra}):
                continue
            other = canonicalize_name(needed.name)
            if other not in described or not needed.specifier.contains(described[other]["Version"], prereleases=True):
                missing.append(needed)
            else:
                pending += [(other, more) for more in needed.extras if (other, more) not in seen]
                seen.update((other, more) for more in needed.extras)
    return missing


def add_wheels(name: str, wanted: list[str], folder: Path) -> None:
    download(wanted, PLATFORMS[name].wheel_tags, folder)
    while missing := unmet(folder, name):
        # torch pins its own GPU libraries. Anything else that is missing is a fault in the pins.
        if others := [str(each) for each in missing if not each.name.startswith(("nvidia", "cuda", "triton"))]:
            sys.exit(f"On {name}, the pinned wheels also need: {', '.join(others)}")
        tightest = {each.name: each for each in sorted(missing, key=lambda each: "==" in str(each.specifier))}
        for package in tightest:
            for wheel in folder.glob(f"{package.replace('-', '_')}-*.whl"):
                wheel.unlink()
        download([f"{each.name}{each.specifier}" for each in tightest.values()], PLATFORMS[name].wheel_tags, folder)


def add_python(name: str, folder: Path) -> None:
    """A conda channel that holds just these packages."""
    with tempfile.TemporaryDirectory() as cache:
        records = json.loads(conda_python(name, [], "conda-forge", Path(cache), None).splitlines()[-1])
    for subdir in (PLATFORMS[name].subdir, "noarch"):
        (folder / subdir).mkdir(parents=True)
        index: dict[str, dict[str, object]] = {"packages": {}, "packages.conda": {}}
        for record in (record for record in records if record["subdir"] == subdir):
            urllib.request.urlretrieve(record["url"], folder / subdir / record["fn"])
            facts = {key: value for key, value in record.items() if key not in ("url", "channel", "fn")}
            index["packages.conda" if record["fn"].endswith(".conda") else "packages"][record["fn"]] = facts
        (folder / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, **index}))


def main(name: str, folder: Path, extras: list[str]) -> None:
    if folder.exists() and any(folder.iterdir()):
        if not (folder / "holomine.zip").exists():
            sys.exit(f"{folder} is not empty, and holds no bundle.")
        shutil.rmtree(folder)
    wanted = pins("engine", *extras)
    build(folder / "holomine.zip")
    add_python(name, folder / "python")
    add_wheels(name, wanted, folder / "wheels")
    for tags in (PLATFORMS[name].wheel_tags, *[(INTEL_MAC,)] * (name == "macos")):
        download(pins("setup"), tags, folder / "bootstrap")
    files = [path for path in sorted(folder.glob("*/**/*")) if path.is_file()]
    digests = {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    facts = {"format": BUNDLE_FORMAT, "platform": name, "pins": wanted, "sha256": digests}
    (folder / "bundle.json").write_text(json.dumps(facts, indent=1))
    print(f"{folder}: {len(wanted)} libraries, {sum(path.stat().st_size for path in files) / 1e6:,.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
