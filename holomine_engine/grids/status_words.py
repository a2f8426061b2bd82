"""The words that programmes use for a land status."""

from ..files.spreadsheets import folded
from .status import LandStatus

_OTHER_WORDS = {
    LandStatus.UNKNOWN: ("", "desconocido", "невідомо"),
    # Land on which work was suspended is still an open hazard, and must be planned.
    LandStatus.SUSPECTED: (
        "suspended",
        "sha", "suspected hazardous area", "suspect", "ap", "área peligrosa", "sospechosa", "підозрювана", "ймовірна",
    ),
    LandStatus.CONFIRMED: (
        "cha", "confirmed hazardous area", "apc", "área peligrosa confirmada", "confirmada", "підтверджена",
    ),
    LandStatus.CANCELLED: ("canceled", "reduced", "surveyed", "cancelada", "cancelado", "скасована", "виключена"),
    LandStatus.CLEARED: ("despejada", "despejado", "очищена", "розмінована"),
    LandStatus.IN_PROGRESS: ("ongoing", "worked on", "en curso", "en intervención", "в роботі"),
}  # fmt: skip
_STATUS_OF = {folded(word): status for status, words in _OTHER_WORDS.items() for word in (status.text, *words)}


def status_meant(text: str | None) -> LandStatus | None:
    """The status that a word stands for in any of the sheets' languages, or None."""
    return _STATUS_OF.get(folded(text or ""))
