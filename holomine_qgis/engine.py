"""Running one job in the engine's own process."""

import json
import os
import subprocess  # nosec B404
import tempfile
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager, QgsProcessingException, QgsProcessingFeedback

from ..holomine_engine.jobs.spec import Job, command_line
from ..holomine_engine.language import language, tr
from ..holomine_engine.work.launching import engine_command, engine_environment, lines_of, running
from .releasing import RELEASER
from .settings import ROOT, engine_python, qgis_python

GRACE_S = 2  # For a cancelled job to remove its scratch files.
SET_UP_GRACE_S = 300  # Those of set-up are tens of thousands.


def _proxy() -> dict[str, str]:
    """The proxy that is set in QGIS's options, for set-up's downloads."""
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    if not proxy.hostName():
        return {}
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    return {"HTTPS_PROXY": f"http://{login}{proxy.hostName()}:{proxy.port()}"}


def run(job: Job, values: Mapping[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    """Run the job and return its figures. A job that fails or is cancelled raises, so that a batch or model stops."""
    if job.makes_engine:
        python = qgis_python()
        command = [python, "-X", "utf8", ROOT / "run_engine.py"]
        environment = os.environ | _proxy()
    else:
        python = engine_python()
        command = engine_command(python)
        environment = engine_environment(python)
    grace_s = SET_UP_GRACE_S if job.makes_engine else GRACE_S
    environment["LANGUAGE"] = language()
    with tempfile.TemporaryFile() as log:
        try:
            with running([*command, *command_line(job, values, "--json-lines")], environment, log, grace_s) as process:
                last = _follow(process, feedback)
        except OSError as error:
            raise QgsProcessingException(
                tr("{python} could not be started: {strerror}.", python=python, strerror=error.strerror)
            ) from None
        if last.get("type") == "result":
            for line in last["warnings"]:
                feedback.pushWarning(line)
            for line in last["summary"]:
                feedback.pushInfo(line)
            return {**last["figures"], "summary": "\n".join(last["warnings"] + last["summary"])}
        if feedback.isCanceled():
            raise QgsProcessingException(tr("Cancelled."))
        if last.get("type") == "error":
            raise QgsProcessingException(last["text"])
        log.seek(0)
        output = log.read().decode(errors="replace").strip()
    feedback.pushDebugInfo(output)
    cause = output.splitlines()[-1] if output else tr("It may have run out of memory.")
    raise QgsProcessingException(
        tr("The engine stopped with code {returncode}. {cause}", returncode=process.returncode, cause=cause)
    )


def _follow(process: "subprocess.Popen[bytes]", feedback: QgsProcessingFeedback) -> dict[str, Any]:
    """Pass events on until the engine ends or the user cancels. Returns the last one."""
    event: dict[str, Any] = {}
    stage = ""
    released = set()
    try:
        for line in lines_of(process):
            if feedback.isCanceled():
                break
            if not line.startswith(b'{"type"'):
                continue  # A wrapper round Python, or a site file, may print before the engine starts.
            event = json.loads(line)
            if "is_waiting" in event:
                released.add(event["path"])
                RELEASER.waiting.emit(event["path"], event["is_waiting"])
            elif event["type"] == "progress":
                feedback.setProgress(100 * event["fraction"])
                if stage != (stage := event["text"].partition(":")[0]):  # QGIS logs every progress text.
                    feedback.setProgressText(stage)
            elif event["type"] == "info":
                feedback.pushInfo(event["text"])
            elif event["type"] == "warning":
                feedback.pushWarning(event["text"])
    finally:
        for path in released:  # The job may have ended while it waited.
            RELEASER.waiting.emit(path, False)
    return event
