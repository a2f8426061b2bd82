"""Write requirements/*.txt from the versions installed in this environment: python tools/pin.py

Each file pins one set of pyproject.toml and all that it needs. GPU libraries are left to torch, which
pins its own for each platform.
"""

import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def closure(requirements: list[str]) -> set[str]:
    names: set[str] = set()
    pending = [Requirement(text) for text in requirements]
    while pending:
        wanted = pending.pop()
        name = canonicalize_name(wanted.name)
        applies = not wanted.marker or wanted.marker.evaluate({"extra": ""})
        if applies and name not in names and not name.startswith(("nvidia", "cuda", "triton")):
            names.add(name)
            pending += map(Requirement, metadata.requires(name) or [])
    return names


if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    engine = closure(project["dependencies"])
    sets = {name: closure(extra) - engine for name, extra in project["optional-dependencies"].items()}
    for name, names in {"engine": engine, **sets}.items():
        lines = ["# Written by tools/pin.py.", *([] if name == "engine" else ["-r engine.txt"])]
        lines += [f"{package}=={metadata.version(package)}" for package in sorted(names)]
        (ROOT / "requirements" / f"{name}.txt").write_text("\n".join(lines) + "\n")
