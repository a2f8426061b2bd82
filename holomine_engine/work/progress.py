"""How a running job talks to whoever started it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..language import tr

Event = dict[str, Any]


@dataclass(frozen=True)
class Progress:
    """Sends a job's events to `send`. With no arguments it is silent."""

    send: Callable[[Event], None] = lambda event: None
    start: float = 0.0
    end: float = 1.0

    def update(self, fraction: float, text: str) -> None:
        """`fraction` runs from 0 to 1 over this stage."""
        self.send({"type": "progress", "fraction": self._overall(fraction), "text": text})

    def info(self, text: str) -> None:
        """A line for the log."""
        self.send({"type": "info", "text": text})

    def warn(self, text: str) -> None:
        """A line that the user should not miss."""
        self.send({"type": "warning", "text": text})

    def waiting_for(self, path: Path, is_waiting: bool) -> None:
        """Another program has an output open, or the wait for that is over. On this, QGIS closes its own layers."""
        text = tr("Waiting for {path}, which is in use.", path=path) if is_waiting else tr("The wait is over.")
        self.send({"type": "info", "text": text, "path": str(path.absolute()), "is_waiting": is_waiting})

    def part(self, start: float, end: float) -> "Progress":
        """A stage that counts from 0 to 1 and fills this stretch of the bar."""
        return Progress(self.send, self._overall(start), self._overall(end))

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)
