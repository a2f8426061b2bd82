"""A scan's size and frequency, and what its GeoTIFF says about itself in its HOLOMINE tag."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from .. import __version__
from ..errors import InputError
from ..files.formats import check_format
from ..language import tr

FORMAT = 1
TAG = "HOLOMINE"
SPACING_M = 0.005
MIN_SIDE_PX = 8
MAX_SIDE_PX = 400
SLACK_PX = 3  # Scans from one gantry program differ in size by up to this.
USUAL_GHZ = 1.9


@dataclass(frozen=True)
class Record:
    """How, where and by which job a scan was made."""

    frequency_ghz: float = USUAL_GHZ
    gantry_z_mm: float | None = None
    heading_deg: float | None = None  # The true bearing of the picture's top.
    error_m: float | None = None  # The 95 % radius of its position.
    patch: str | None = None  # Scans of one patch of ground share this.
    job: str = "import-scans"
    parameters: dict[str, Any] = field(default_factory=dict)

    def tags(self) -> dict[str, str]:
        """The GeoTIFF's metadata."""
        return {TAG: json.dumps({"format": FORMAT, "version": __version__, **asdict(self)})}

    @classmethod
    def from_tags(cls, tags: Mapping[str, str], file_name: str) -> "Record":
        """A complex raster from another program has no tag, and gets the defaults."""
        try:
            values = json.loads(tags.get(TAG, "{}"))
            check_format(values.pop("format", FORMAT), FORMAT, file_name)
            values.pop("version", None)
            return cls(**values)
        except (ValueError, TypeError, AttributeError):
            raise InputError(tr("The description inside {file_name} is damaged.", file_name=file_name)) from None


def check_size(shape: Sequence[int], file_name: str) -> None:
    """Refuse a scan of (rows, columns) that is too small to focus, or too large."""
    rows, columns = shape
    if min(rows, columns) < MIN_SIDE_PX or max(rows, columns) > MAX_SIDE_PX:
        cm = 100 * SPACING_M
        raise InputError(
            tr(
                "{file_name} covers {columns:,.1f} x {rows:,.1f} cm. A scan's sides must be from {min_side_px:g} to "
                "{max_side_cm:g} cm.",
                file_name=file_name,
                columns=columns * cm,
                rows=rows * cm,
                min_side_px=MIN_SIDE_PX * cm,
                max_side_cm=MAX_SIDE_PX * cm,
            )
        )


def same_frequency(one_ghz: float, other_ghz: float) -> bool:
    """Whether they agree within 1 %."""
    return abs(one_ghz / other_ghz - 1) <= 0.01


def in_frame(values: np.ndarray, shape: Sequence[int]) -> np.ndarray | None:
    """Cut or extended to the shape, if it is nearly that. Scans differ in where they start, not where they end."""
    extra = np.subtract(values.shape, shape)
    if abs(extra).max() > SLACK_PX:
        return None
    return np.pad(values, [(max(-side, 0), 0) for side in extra], "edge")[-shape[0] :, -shape[1] :]
