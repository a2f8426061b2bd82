"""Build the plugin's zip: python tools/build_zip.py dist/holomine.zip"""

import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
CONTENTS = (
    "__init__.py", "metadata.txt", "run_engine.py", "README.md", "CHANGELOG.md", "LICENSE", "docs", "holomine_engine",
    "holomine_qgis", "processing_algorithms", "resources",
    *(f"requirements/{name}.txt" for name in ("engine", "train", "cluster", "setup")),
)  # fmt: skip


def build(target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in CONTENTS:
            for path in sorted((ROOT / name).rglob("*")) if (ROOT / name).is_dir() else [ROOT / name]:
                if not path.is_dir() and "__pycache__" not in path.parts:
                    archive.write(path, Path("holomine", path.relative_to(ROOT)))


if __name__ == "__main__":
    build(Path(sys.argv[1]))
