"""Write requirements/*.txt from the versions installed in this environment: python tools/pin.py

Each file pins one set of pyproject.toml and all that it needs on any platform. GPU libraries are left to torch, which
pins its own for each.
"""

import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from build_bundle import MARKERS

ROOT = Path(__file__).parents[1]


def closure(requirements: list[str]) -> set[str]:
    names: set[str] = set()
    pending = [Requirement(text) for text in requirements]
    while pending:
        wanted = pending.pop()
        name = canonicalize_name(wanted.name)
        applies = not wanted.marker or any(wanted.marker.evaluate(each | {"extra": ""}) for each in MARKERS.values())
        if applies and name not in names and not name.startswith(("nvidia", "cuda", "triton")):
            names.add(name)
            pending += map(Requirement, metadata.requires(name) or [])
    return names


if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    engine = closure(project["dependencies"])
    sets = {name: closure(extra) - engine for name, extra in project["optional-dependencies"].items()}
    for name, names in {"engine": engine, "setup": {"py-rattler"}, **sets}.items():
        lines = ["# Written by tools/pin.py.", *(["-r engine.txt"] if name in sets else [])]
        lines += [f"{package}=={metadata.version(package)}" for package in sorted(names)]
        (ROOT / "requirements" / f"{name}.txt").write_text("\n".join(lines) + "\n")
