"""The platforms that the engine can be set up on, and what is pinned for each."""

import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..language import tr

REQUIREMENTS = Path(__file__).parents[2] / "requirements"
NAME = "holomine-engine"  # Of the environment's folder.
PYTHON = "3.11.16"
BUNDLE_FORMAT = 1


@dataclass(frozen=True)
class Platform:
    """How conda-forge and pip name one kind of computer."""

    subdir: str  # As conda names it.
    openmp: str  # LightGBM's wheels need this, and do not bring it.
    system: dict[str, str]  # The oldest that the pinned wheels run on.
    wheel_tags: tuple[str, ...]


PLATFORMS = {
    "windows": Platform("win-64", "vcomp14", {"__win": "10"}, ("win_amd64",)),
    "macos": Platform("osx-arm64", "llvm-openmp", {"__osx": "14", "__unix": "0"}, ("macosx_14_0_arm64",)),
    "linux": Platform(
        "linux-64",
        "libgomp",
        {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"},
        ("manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(17, 29))),
    ),
}


def this_platform() -> str:
    """The name of this computer's platform."""
    # QGIS for the Mac may itself be an Intel program, running translated.
    if sys.platform == "darwin" and "ARM64" in platform.version():
        return "macos"
    if sys.platform in ("win32", "linux") and platform.machine().lower() in ("amd64", "x86_64"):
        return "windows" if sys.platform == "win32" else "linux"
    raise InputError(
        tr(
            "The engine runs on 64-bit Windows and Linux, and on Apple Silicon, not on {platform}.",
            platform=platform.platform(),
        )
    )


def data_folder() -> Path:
    """The user's own, which needs no administrator and does not roam over the network."""
    usual = {
        "win32": os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local",
        "darwin": Path.home() / "Library" / "Application Support",
    }
    return Path(usual.get(sys.platform) or os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")


def pins(*names: str) -> list[str]:
    """The exact versions that these files in requirements/ list."""
    lines = (line for name in names for line in (REQUIREMENTS / f"{name}.txt").read_text(encoding="utf-8").splitlines())
    return sorted({line for line in lines if "==" in line})
