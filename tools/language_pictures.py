"""Picture every dialog and panel in one language, in real QGIS: python tools/language_pictures.py uk FOLDER

It also lists the texts that are cut. It needs PYTHONPATH=tests and HOLOMINE_QGIS, as the tests do.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from desktop import with_plugin

if __name__ == "__main__":
    code, folder = sys.argv[1], Path(sys.argv[2]).absolute()
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        sample = Path(home, "sample")
        making = [sys.executable, "-m", "holomine_engine", "make-sample", "--out", str(sample)]
        subprocess.run(making, env=os.environ | {"LANGUAGE": code}, check=True)
        scenario = "language_scenarios.every_window_of_the_sample"
        seen = with_plugin(Path(home)).drive(scenario, {"LANG": f"{code}.UTF-8"}, sample=sample, folder=folder)
    for window, text in seen["cut"]:
        print(f"Cut in {window}: {text}")
