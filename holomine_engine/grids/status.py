"""Land status: what is known of a cell's danger now. Standard library only, so that panels and sheets can use it.

A cell's label is something else. It says what a model may learn: a cleared minefield keeps the label "mined".
"""

from enum import Enum, IntEnum

STATUS_FIELD = "land_stat"  # Holds `LandStatus.text`, in grids, risk cells and plans.
OPEN_FIELD = "open_share"  # The share of a cell that is not released, from 0 to 1.
WORK_FIELD = "work"  # Holds a `Work`, in a plan's clusters and cells.
# How the field of an event's type is usually called, from the surest name to the least sure.
EVENT_TYPE_NAMES = (r"(event ?type|type of event|tipo (de )?evento)", r"type|tipo|тип|category|evento")


class LandStatus(IntEnum):
    """The numbers are those in a risk raster's band of land status."""

    UNKNOWN = 0
    SUSPECTED = 1
    CONFIRMED = 2
    CANCELLED = 3  # Surveyed, and nothing was found.
    CLEARED = 4
    IN_PROGRESS = 5

    @property
    def text(self) -> str:
        """As it stands in a layer, such as "in progress"."""
        return self.name.lower().replace("_", " ")


OPEN_HAZARDS = (LandStatus.SUSPECTED, LandStatus.CONFIRMED)
RELEASED = (LandStatus.CANCELLED, LandStatus.CLEARED)


class Work(str, Enum):
    """What a team is sent to do in a cluster."""

    SURVEY = "survey"  # Of unknown or suspected land.
    CLEARANCE = "clearance"  # Of confirmed hazards.


class Band(IntEnum):
    """The bands of a risk raster. Rasters of format 1 have only the first three."""

    RISK = 1
    UNCERTAINTY = 2
    UNLIKE = 3
    STATUS = 4
    OPEN_SHARE = 5
    ESTIMATE = 6  # The model's own, whatever the land's status.
    DISTRICT = 7  # An index into the record's list of districts.
