"""The engine's explore-plans job, kept running beside the panel. Nothing here waits for it."""

import json
from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtCore import QObject, QProcess, QProcessEnvironment, pyqtSignal

from ...holomine_engine.jobs import JOBS
from ...holomine_engine.jobs.spec import command_line
from ...holomine_engine.language import tr
from ...holomine_engine.work.launching import engine_command, engine_environment
from ..settings import engine_python

Reply = dict[str, Any]
Listener = Callable[[Reply], None]


class EngineLink(QObject):
    """One request is with the engine at a time. Of the plans that wait behind it, only the newest is asked for."""

    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process: QProcess | None = None
        self._listener: Listener | None = None  # Of the reply that comes next.
        self._waiting: list[tuple[dict[str, Any], Listener]] = []

    @property
    def busy(self) -> bool:
        """Whether any reply is still to come."""
        return bool(self._listener or self._waiting)

    def start(self, values: dict[str, Any], ready: Listener) -> None:
        """With the job's parameters. `ready` gets the facts of the land."""
        self.stop()
        python = engine_python()
        environment = QProcessEnvironment()
        for name, value in engine_environment(python).items():
            environment.insert(name, value)
        process = self._process = QProcess(self)
        process.setProcessEnvironment(environment)
        process.setStandardErrorFile(QProcess.nullDevice())
        process.readyReadStandardOutput.connect(self._read)
        process.finished.connect(self._ended)
        process.errorOccurred.connect(self._ended)
        self._listener = ready
        program, *arguments = map(str, engine_command(python))
        process.start(program, [*arguments, *command_line(JOBS["explore-plans"], values, "--json-lines")])

    def ask(self, request: dict[str, Any], listener: Listener) -> None:
        """`listener` gets the reply, unless a newer request for a plan replaces this one first."""
        if not self._process:
            return
        if request["ask"] == "plan":
            self._waiting = [each for each in self._waiting if each[0]["ask"] != "plan"]
        self._waiting.append((request, listener))
        self._send_next()

    def stop(self) -> None:
        """End the engine. No listener is called afterwards."""
        if process := self._process:
            process.blockSignals(True)
            process.kill()
            process.waitForFinished()
            process.deleteLater()
        self._process = None
        self._listener = None
        self._waiting = []

    def _send_next(self) -> None:
        if self._process and self._waiting and not self._listener:
            request, self._listener = self._waiting.pop(0)
            self._process.write(json.dumps(request).encode() + b"\n")

    def _read(self) -> None:
        while self._process and self._process.canReadLine():
            line = bytes(self._process.readLine())
            event = json.loads(line) if line.startswith(b'{"type"') else {}
            if event.get("type") == "error":
                self.stop()
                self.failed.emit(event["text"])
            elif event.get("type") == "reply" and (listener := self._listener):
                self._listener = None
                self._send_next()
                listener(event)

    def _ended(self) -> None:
        self._read()
        if self._process:
            self.stop()
            self.failed.emit(tr("The engine stopped. It may have run out of memory."))
