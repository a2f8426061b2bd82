"""Real QGIS in a clean profile: its command line, and its desktop driven by a scenario."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
RUNNER = Path(__file__).with_name("plugin") / "runner.py"
AWKWARD = "Увага! #1; 50% [об'єкт] & {ін}"  # A name that every system allows, and some library misreads.
NO_NETWORK = ("unshare", "--map-root-user", "--net")


@dataclass(frozen=True)
class Desktop:
    prefix: Path
    home: Path
    offline: bool = False

    def _run(self, program, *arguments, **variables):
        python = self.prefix / "share/qgis/python"
        environment = {
            "HOME": self.home,
            "PATH": f"{self.prefix / 'bin'}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": self.home,
            "QT_QPA_PLATFORM": "offscreen",
            "DISPLAY": "unused",  # The desktop refuses to start without one, even off screen.
            "QGIS_PREFIX_PATH": self.prefix,
            "QGIS_CUSTOM_CONFIG_PATH": self.home,
            "PYTHONPATH": f"{python}:{python / 'plugins'}",
            "PROJ_DATA": self.prefix / "share/proj",
            "GDAL_DATA": self.prefix / "share/gdal",
            "HOLOMINE_PYTHON": sys.executable,
            **variables,
        }
        screen = []
        if program == "qgis" and any(self.prefix.glob("conda-meta/qgis-3.40*")):
            # It crashes without a clipboard, which it has only on a screen.
            screen, environment["QT_QPA_PLATFORM"] = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24"], "xcb"
        return subprocess.run(
            [*NO_NETWORK * self.offline, *screen, self.prefix / "bin" / program, *map(str, arguments)],
            env={name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            timeout=300,
        )

    def process(self, algorithm, parameters, **variables):
        """Run qgis_process. Its stdout is JSON if it succeeds."""
        values = [
            f"{name}={each}"
            for name, value in parameters.items()
            for each in (value if type(value) is list else [value])
        ]
        return self._run("qgis_process", "--json", "run", algorithm, "--", *values, **variables)

    def drive(self, scenario, variables=None, **arguments):
        """Start the desktop, run a function of scenarios.py, or `module.function`, in it, and return its result."""
        answer = self.home / "answer.json"
        answer.unlink(missing_ok=True)
        request = json.dumps(
            {"scenario": scenario, "arguments": arguments, "answer": answer, "folder": RUNNER.parent}, default=str
        )
        # The welcome page would fetch news, and QGIS's other plugins only slow its start.
        settings = self.home / "global.ini"
        others = "".join(f"{name}=false\n" for name in ("db_manager", "grassprovider", "MetaSearch"))
        settings.write_text(f"[core]\nhttpsfeedqgisorg\\disabled=true\n[PythonPlugins]\n{others}")
        options = ["--nologo", "--noversioncheck", "--globalsettingsfile", settings, "--code", RUNNER]
        done = self._run("qgis", *options, SCENARIO=request, **(variables or {}))
        assert answer.exists(), f"QGIS stopped with code {done.returncode}:\n{done.stderr}"
        content = json.loads(answer.read_text())
        assert "error" not in content, content["error"]
        return content["result"]


def with_plugin(home, variable="HOLOMINE_QGIS", offline=False):
    """A new profile in which QGIS's own plugin manager has installed a newly built zip."""
    desktop, archive = Desktop(Path(os.environ[variable]).absolute(), home, offline), home / "holomine.zip"
    subprocess.run([sys.executable, ROOT / "tools/build_zip.py", archive], check=True)
    desktop.drive("install", archive=archive)
    return desktop
