"""Windows's rule on any computer: a file that is open cannot be replaced or removed, nor can its folder be renamed."""

import errno
import os
from pathlib import Path

from holomine_engine.files import folders


def refuse_while_open(open_files, patch=setattr):
    """`open_files` returns the paths that another program has open just now."""

    def guarded(change):
        def guard(*paths, **options):
            for path in paths:
                if any(file.is_relative_to(Path(path).absolute()) for file in open_files()):
                    raise PermissionError(errno.EACCES, "Access is denied", str(path))
            return change(*paths, **options)

        return guard

    for name in ("replace", "rename", "unlink"):
        patch(os, name, guarded(getattr(os, name)))
    patch(folders, "_exchanged_in_one_step", lambda first, second: False)
