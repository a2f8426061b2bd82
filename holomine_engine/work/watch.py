"""Following a folder while files are copied into it."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..files.disk import walk
from ..results import Result
from .progress import Progress

POLL_S = 1.0
SETTLE_S = 3.0  # A file that has not changed for this long is taken to be whole.


def _states(folder: Path, suffixes: frozenset[str]) -> dict[Path, tuple[int, int]]:
    states = {}
    for path in walk(folder):
        with suppress(FileNotFoundError):  # Copying programs rename their files when they finish.
            if path.suffix.lower() in suffixes:
                states[path] = (path.stat().st_size, path.stat().st_mtime_ns)
    return states


def watch(
    folder: Path,
    suffixes: frozenset[str],
    run: Callable[[list[Path]], Result],
    idle_minutes: float | None,
    progress: Progress,
) -> Result:
    """Call `run` on the whole files whenever they differ from the last time, until stopped or idle for that long."""
    since: dict[Path, tuple[tuple[int, int], float]] = {}
    searched: dict[Path, tuple[int, int]] = {}
    latest: Result | InputError = InputError(f"No photo arrived in {folder}.")
    active, behind = time.monotonic(), False
    progress.info(f"Watching {folder}. Cancel, or press Ctrl+C, to stop.")
    try:
        while not idle_minutes or behind or time.monotonic() - active < 60 * idle_minutes:
            time.sleep(POLL_S)
            now, states = time.monotonic(), _states(folder, suffixes)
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
                searched, active, behind = whole, time.monotonic(), len(whole) < len(states)
                if isinstance(latest, InputError):
                    progress.warn(f"{latest} It will be tried again when a photo arrives.")
                else:
                    progress.info(" ".join([*latest.warnings[:1], latest.summary[0]]))
    except KeyboardInterrupt:
        if behind:  # The survey lacks some photos, which must not look like success.
            raise
    if isinstance(latest, InputError):
        raise latest
    return latest
