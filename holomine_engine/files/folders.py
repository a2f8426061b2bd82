"""Putting a whole folder in the place of another, so that nobody ever sees a mix of the two."""

import ctypes
import errno
import os
import shutil
import sys
from pathlib import Path

from .disk import SCRATCH
from .in_use import free_name, when_free

_RELATIVE_TO_WORKING_FOLDER = -100  # AT_FDCWD on Linux.
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS.
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)

State = dict[str, tuple[int, int]]  # Each file's size and time of change, by its path inside a folder.


def state_of(folder: Path) -> State:
    """Every file and link under the folder, hidden ones too, but for HoloMine's scratch files."""
    state = {}
    for parent, folders, names in os.walk(folder):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in (*names, *links) if not name.startswith(SCRATCH)):
            facts = path.lstat()
            state[path.relative_to(folder).as_posix()] = (facts.st_size, facts.st_mtime_ns)
    return state


def carry(source: Path, target: Path) -> None:
    """Give a file a second name, or a copy on a disk that has no links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)


def exchange(new: Path, live: Path) -> None:
    """Give each of the two folders the other's name.

    Linux and macOS do that in one step. Elsewhere, the live folder has a visible name beside its own for an instant,
    so that it is still whole and easy to find if the job is killed just then. It waits while either is in use.
    """

    def attempt() -> None:
        if not _exchanged_in_one_step(new, live):
            _exchange_in_steps(new, live)

    when_free(live, attempt)


def _exchange_in_steps(new: Path, live: Path) -> None:
    aside = free_name(live, "earlier")
    live.rename(aside)
    try:
        new.rename(live)
    except BaseException:
        aside.rename(live)
        raise
    aside.rename(new)


def _exchanged_in_one_step(first: Path, second: Path) -> bool:
    if sys.platform == "win32":
        return False
    system = ctypes.CDLL(None, use_errno=True)
    here = _RELATIVE_TO_WORKING_FOLDER
    if hasattr(system, "renameat2"):
        failed = system.renameat2(here, bytes(first), here, bytes(second), _EXCHANGE)
    elif hasattr(system, "renamex_np"):
        failed = system.renamex_np(bytes(first), bytes(second), _EXCHANGE)
    else:
        return False
    code = ctypes.get_errno()
    if failed and code not in _UNSUPPORTED:
        raise OSError(code, os.strerror(code), str(second))
    return not failed
