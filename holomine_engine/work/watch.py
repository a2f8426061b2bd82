"""Following a folder while files are copied into it."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..language import tr
from ..results import Result
from .progress import Progress

Outcome = TypeVar("Outcome", bound=Result)

POLL_S = 1.0
SETTLE_S = 3.0  # A file that has not changed for this long is taken to be whole.


def _states(files: list[Path]) -> dict[Path, tuple[int, int]]:
    states = {}
    for path in files:
        with suppress(FileNotFoundError):  # Copying programs rename their files when they finish.
            states[path] = (path.stat().st_size, path.stat().st_mtime_ns)
    return states


def watch(
    folder: Path,
    list_files: Callable[[Path], list[Path]],
    run: Callable[[list[Path]], Outcome],
    idle_minutes: float | None,
    progress: Progress,
) -> tuple[Outcome, bool]:
    """Call `run` on the whole files whenever they differ from the last time, until stopped or idle for that long.

    Returns the latest result, and whether the watch ended by being idle.
    """
    since: dict[Path, tuple[tuple[int, int], float]] = {}
    searched: dict[Path, tuple[int, int]] = {}
    latest: Outcome | InputError = InputError(tr("No photo arrived in {folder}.", folder=folder))
    active = time.monotonic()
    behind = False
    went_idle = True
    progress.info(tr("Watching {folder}. Cancel, or press Ctrl+C, to stop.", folder=folder))
    try:
        while not idle_minutes or behind or time.monotonic() - active < 60 * idle_minutes:
            time.sleep(POLL_S)
            now = time.monotonic()
            states = _states(list_files(folder))
            since = {
                path: since[path] if path in since and since[path][0] == state else (state, now)
                for path, state in states.items()
            }
            whole = {path: state for path, (state, seen) in since.items() if now - seen >= SETTLE_S}
            # Files that vanish, as when a card is pulled, do not by themselves start a run.
            behind = bool(states.items() - searched.items())
            if whole.items() - searched.items():
                try:
                    latest = run(sorted(whole))
                except InputError as error:
                    latest = error
                searched = whole
                active = time.monotonic()
                behind = len(whole) < len(states)
                if isinstance(latest, InputError):
                    progress.warn(tr("{latest} It will be tried again when a photo arrives.", latest=latest))
                else:
                    progress.info(" ".join([*latest.warnings[:1], latest.summary[0]]))
    except KeyboardInterrupt:
        went_idle = False
        if behind:  # The survey lacks some photos, which must not look like success.
            raise
    if isinstance(latest, InputError):
        raise latest
    return latest, went_idle
