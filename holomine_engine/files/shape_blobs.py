"""A shape as a GeoPackage stores it: a header, an optional envelope and then WKB. Standard library only."""

import struct
from collections.abc import Sequence
from functools import lru_cache

_LITTLE_ENDIAN = 0x01
_XY_ENVELOPE = 0x02
_EMPTY = 0x10
_HEADER_BYTES = 8
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)  # By the envelope's code in the header.


def _envelope_bytes(blob: bytes) -> int:
    return _ENVELOPE_BYTES[blob[3] >> 1 & 7]


def wkb_of(blob: bytes | None) -> bytes | None:
    """The shape as WKB; None if there is none or it is empty."""
    if not blob or blob[3] & _EMPTY:
        return None
    return blob[_HEADER_BYTES + _envelope_bytes(blob) :]


def point_of(blob: bytes | None) -> tuple[float, float] | None:
    """The x and y of a stored point."""
    if not (wkb := wkb_of(blob)):
        return None
    return struct.unpack_from("<2d" if wkb[0] else ">2d", wkb, 5)


@lru_cache(1)  # A spatial index asks five times for each shape.
def bounds_of(blob: bytes | None) -> tuple[float, float, float, float] | None:
    """The least x and y, and the greatest. A shape without an envelope is a point."""
    if not blob or blob[3] & _EMPTY:
        return None
    if not _envelope_bytes(blob):
        point = point_of(blob)
        return point and (*point, *point)
    west, east, south, north = struct.unpack_from("<4d" if blob[3] & _LITTLE_ENDIAN else ">4d", blob, _HEADER_BYTES)
    return west, south, east, north


def point_blob(x: float, y: float, srs_id: int) -> bytes:
    """A point, ready to store."""
    return struct.pack("<2sBBiBI2d", b"GP", 0, _LITTLE_ENDIAN, srs_id, 1, 1, x, y)


def shape_blob(wkb: bytes, bounds: Sequence[float], srs_id: int) -> bytes:
    """A shape that is not empty, ready to store. `bounds` are its least x and y, and its greatest."""
    west, south, east, north = bounds
    return struct.pack("<2sBBi4d", b"GP", 0, _LITTLE_ENDIAN | _XY_ENVELOPE, srs_id, west, east, south, north) + wkb
