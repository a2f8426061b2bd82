"""Check the import rules: python tools/check_imports.py [PLUGIN FOLDER]

import-linter checks the contracts in pyproject.toml. This adds what it cannot state: all that QGIS loads
needs only the standard library and what QGIS brings, and the project's own imports are relative.
"""

import ast
import os
import sys
import tempfile
from pathlib import Path

import grimp
from importlinter.cli import lint_imports

PACKAGES = ("holomine_engine", "holomine_qgis", "processing_algorithms")
LOADED_BY_QGIS = ("holomine_qgis", "processing_algorithms", "holomine_engine.jobs", "holomine_engine.installing")
IN_QGIS = {"qgis", "processing", "numpy", "osgeo"}


def own_faults(root: Path) -> list[str]:
    graph = grimp.build_graph(
        "holomine", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    faults = []
    for package in LOADED_BY_QGIS:
        allowed = {"holomine", *sys.stdlib_module_names} | (set() if "engine" in package else IN_QGIS)
        needed = graph.find_upstream_modules(f"holomine.{package}", as_package=True)
        faults += [
            f"{package} needs {name}, which QGIS may lack" for name in needed if name.split(".")[0] not in allowed
        ]
    for path in (path for package in PACKAGES for path in (root / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module or ""] if isinstance(node, ast.ImportFrom) and not node.level else []
            faults += [
                f"{path.name} imports {name} absolutely"
                for name in names
                if name.split(".")[0] in ("holomine", *PACKAGES)
            ]
    return faults


def main(root: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        # QGIS installs the root under the name holomine. Without that name, import-linter sees no imports at all.
        package = Path(folder, "holomine")
        package.mkdir()
        for name in ("__init__.py", *PACKAGES):
            (package / name).symlink_to(root / name)
        sys.path.insert(0, folder)
        os.chdir(folder)
        broken = lint_imports(str(root / "pyproject.toml"), no_cache=True)
        faults = own_faults(root)
    print("\n".join(faults))
    return int(bool(broken or faults))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1]).resolve()))
