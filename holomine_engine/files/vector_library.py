"""pyogrio, made to take a file's path as it is. Import it from here.

It reads every path as a web address. So it drops all that comes before a `!`, and all that follows a `;` in the file's
name, and then reads or writes some other file. It has no option to stop that.
"""

from pathlib import Path

import pyogrio
import pyogrio.raw
import pyogrio.util

__all__ = ["pyogrio"]

_parse_address = pyogrio.util._parse_uri


def _parse_path(path: str) -> tuple[str, str, str]:
    """The path, its archive and its scheme. A script's own addresses, such as `data.zip!roads.shp`, work as before."""
    if ".zip!" not in Path(path).name and Path(path).parent.is_dir():
        return path, "", ""
    return tuple(_parse_address(path))  # type: ignore[return-value]


pyogrio.util._parse_uri = _parse_path
