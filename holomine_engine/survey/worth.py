"""What the verdict on a radar contact is worth. Standard library only."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from ..language import noted

UNDECIDED = "undecided"  # The class of a radar contact that is not called a mine. There is no class for "no mine".


class Worth(str, Enum):  # noqa: UP042 - QGIS may run Python 3.10, which has no StrEnum.
    """The column `worth`. Each value is read by people too, in tables and field packs."""

    TESTED = noted("better than chance")  # On unseen objects, anywhere in a scan of unseen soil.
    CHANCE = noted("no better than chance")
    LEARNT = noted("none: the model learnt from this scan")
    UNLIKE = noted("none: the scan is unlike the model's")
    UNRECORDED = noted("not recorded")  # By HoloMine 0.2.0.


def worth_of(details: Mapping[str, Any]) -> Worth | None:
    """From the sensor's columns of a contact or a sighting. None if it has no verdict from a radar."""
    if details.get("p_mine") is None:
        return None
    return next((worth for worth in Worth if worth == details.get("worth")), Worth.UNRECORDED)
