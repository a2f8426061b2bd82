"""Following a folder while files are copied into it."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..files import walk
from ..progress import Progress, Result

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
    active = time.monotonic()
    progress.info(f"Watching {folder}. Cancel, or press Ctrl+C, to stop.")
    while True:
        now, states = time.monotonic(), _states(folder, suffixes)
        since = {
            path: since[path] if path in since and since[path][0] == state else (state, now)
            for path, state in states.items()
        }
        whole = {path: state for path, (state, seen) in since.items() if now - seen >= SETTLE_S}
        # Files that vanish, as when a card is pulled, do not by themselves take their contacts off the map.
        if whole.items() - searched.items():
            searched = whole
            try:
                latest = run(sorted(whole))
                progress.info(" ".join([*latest.warnings[:1], latest.summary[0]]))
            except InputError as error:
                latest = error
                progress.warn(f"{error} It will be tried again when a photo arrives.")
            active = time.monotonic()
            continue
        if len(whole) < len(states):
            active = now
        try:
            if idle_minutes and now - active > 60 * idle_minutes:
                break
            time.sleep(POLL_S)
        except KeyboardInterrupt:
            if len(whole) < len(states):
                raise
            break
    if isinstance(latest, InputError):
        raise latest
    return latest
