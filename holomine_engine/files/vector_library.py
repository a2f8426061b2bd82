"""pyogrio, made to take a file's path as it is. Import it from here.

It reads every path as a web address. So it drops all that comes before a `!`, and all that follows a `;` in the file's
name, and then reads or writes some other file. It has no option to stop that.
"""

from pathlib import Path

import pyogrio
import pyogrio.raw
import pyogrio.util

__all__ = ["pyogrio"]

_OPENED_BY_GDAL_ITSELF = (".gpkg.zip", ".shp.zip")
_from_address = pyogrio.util.vsi_path


def _gdal_path(path: str | Path) -> str:
    """GDAL's name for the file. A script's own addresses, such as `data.zip!roads.shp`, work as before."""
    name = Path(path).name.lower()
    if ".zip!" in name or not Path(path).parent.is_dir():
        return str(_from_address(path))
    return f"/vsizip/{path}" if name.endswith(".zip") and not name.endswith(_OPENED_BY_GDAL_ITSELF) else str(path)


pyogrio.util.vsi_path = _gdal_path
pyogrio.raw.vsi_path = _gdal_path
