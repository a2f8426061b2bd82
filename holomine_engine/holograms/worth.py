"""What a verdict is worth. Standard library only."""

from enum import Enum


class Worth(str, Enum):  # noqa: UP042 - QGIS may run Python 3.10, which has no StrEnum.
    """The survey's `worth`. Each value is read by people too, in tables and field packs."""

    TESTED = "better than chance"  # On unseen objects, anywhere in a scan of unseen soil.
    CHANCE = "no better than chance"
    LEARNT = "none: the model learnt from this scan"
    UNLIKE = "none: the scan is unlike the model's"
