import os
import shutil
import subprocess
import sys

import pytest

from desktop import ROOT


@pytest.mark.skipif(os.name == "nt", reason="it tests a developers' tool for Linux, not the engine")
@pytest.mark.parametrize(
    ("file", "planted", "complaint"),
    [
        ("holomine_engine/files/disk.py", "import math", None),
        ("holomine_engine/photos/view.py", "import qgis.core", "never imports QGIS or Qt BROKEN"),
        ("holomine_engine/detection/boxes.py", "from ..photos import camera", "Engine layers BROKEN"),
        ("holomine_engine/detection/model.py", "import torch", "Only training imports torch BROKEN"),
        ("holomine_qgis/settings.py", "from ..processing_algorithms import provider", "one way BROKEN"),
        ("holomine_engine/jobs/spec.py", "from ..files import images", "needs cv2, which QGIS may lack"),
        ("holomine_engine/photos/view.py", "import holomine_engine.errors", "absolutely"),
    ],
)
def test_a_planted_violation_fails_the_check(tmp_path, file, planted, complaint):
    for name in ("holomine_engine", "holomine_qgis", "processing_algorithms"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.onnx", "__pycache__"))
    for name in ("__init__.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    with (tmp_path / file).open("a") as source:
        source.write(planted + "\n")
    done = subprocess.run([sys.executable, ROOT / "tools/check_imports.py", tmp_path], capture_output=True, text=True)
    assert done.returncode == bool(complaint)
    assert (complaint or "0 broken") in done.stdout
