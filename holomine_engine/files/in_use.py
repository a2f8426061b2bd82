"""Outputs that another program has open. Standard library only.

Windows, and any computer on one of its network shares, cannot replace such a file or the folder that it is in.
"""

import errno
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from ..language import tr

WAIT_S = 10.0  # Long enough for QGIS to close a file, and for an antivirus to read a new one.
_PAUSE_S = 0.1
_REFUSALS = (errno.EACCES, errno.EPERM, errno.EBUSY)

Listener = Callable[[Path, bool], None]  # Told a path, and whether a job is now waiting for it or no longer.
_listeners: list[Listener] = []


class InUseError(InputError):
    """A file or folder stayed in use for as long as we waited."""


@contextmanager
def telling(listener: Listener) -> Iterator[None]:
    """Tell the listener of each wait that begins or ends in this block, on any thread."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def _tell(path: Path, is_waiting: bool) -> None:
    for listener in list(_listeners):
        listener(path, is_waiting)


def _is_done(change: Callable[[], object]) -> bool:
    try:
        change()
    except OSError as error:
        if error.errno not in _REFUSALS:
            raise
        return False
    return True


def when_free(path: Path, change: Callable[[], object]) -> None:
    """Make a change that renames, replaces or removes `path`. While the system refuses it, it is tried again."""
    if _is_done(change):
        return
    _tell(path, True)
    try:
        deadline = time.monotonic() + WAIT_S
        while time.monotonic() < deadline:
            time.sleep(_PAUSE_S)
            if _is_done(change):
                return
    finally:
        _tell(path, False)
    raise InUseError(
        tr("{path} is open in another program, or is read-only. Close it there, and run the job again.", path=path)
    )


def free_name(path: Path, word: str) -> Path:
    """A name beside the path that nothing has yet, such as pack-earlier-1 or risk-new-1.tif."""
    suffix = path.suffix if path.is_file() else ""
    stem = path.name.removesuffix(suffix)
    names = (path.with_name(f"{stem}-{word}-{number}{suffix}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def kept_if_in_use(result: Path, path: Path) -> Iterator[None]:
    """If `path` stays in use in this block, the finished `result` that was to replace it gets a name beside it.

    The job still fails, so that no later step of a model reads the earlier file as if it were the new one.
    """
    try:
        yield
    except InUseError:
        kept = free_name(path, "new")
        if not (result.exists() and _is_done(lambda: result.rename(kept))):
            raise
        raise InUseError(
            tr(
                "{path} is open in another program, or is read-only, so it is unchanged. The new result is saved as "
                "{kept}. Use that, or close the earlier one and run the job again.",
                path=path,
                kept=kept.name,
            )
        ) from None
