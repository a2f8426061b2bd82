"""Runs one scenario inside QGIS, started by tests/desktop.py, and writes down what it returns."""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path

from qgis import utils
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QLabel


def main():
    request, errors = json.loads(os.environ["SCENARIO"]), []
    # QGIS would show an error in a dialog and wait for ever.
    utils.showException = lambda *error, **_: errors.append("".join(traceback.format_exception(*error[:3])))
    try:
        sys.path.append(request["folder"])
        module, _, function = request["scenario"].rpartition(".")
        answer = {"result": getattr(importlib.import_module(module or "scenarios"), function)(**request["arguments"])}
    except Exception:
        errors.append(traceback.format_exc())
    Path(request["answer"]).write_text(json.dumps({"error": "\n".join(errors)} if errors else answer))
    os._exit(0)


def refuse_questions():
    if dialog := QApplication.activeModalWidget():
        sys.__stderr__.write(f"QGIS asks: {[label.text() for label in dialog.findChildren(QLabel)]}\n")
        os._exit(1)


watchdog = QTimer(interval=2000, timeout=refuse_questions)
watchdog.start()
QTimer.singleShot(0, main)
