"""What a team reports of a contact or an area, and the words in which it may do so."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ..files.spreadsheets import folded
from ..grids.status import LandStatus
from .tables import RESULT_FIELDS, Row


class Outcome(StrEnum):
    """What a team found."""

    FOUND = "found"  # Ordnance, and still there.
    DESTROYED = "destroyed"
    REMOVED = "removed"
    NOT_ORDNANCE = "not ordnance"
    NOT_FOUND = "not found"

    @property
    def is_ordnance(self) -> bool:
        """Whether it is, or was, ordnance."""
        return self in (Outcome.FOUND, Outcome.DESTROYED, Outcome.REMOVED)


# In English, Spanish, Ukrainian, Russian and Arabic.
_WORDS = {
    Outcome.FOUND: ("yes", "y", "true", "1", "si", "s", "verdadero", "encontrado", "так", "знайдено", "да", "نعم"),
    Outcome.NOT_FOUND: (
        "no", "n", "false", "0", "nothing", "nothing found", "falso", "nada", "no encontrado", "ні", "не знайдено",
        "нет", "لا",
    ),
    Outcome.NOT_ORDNANCE: (
        "scrap", "no es artefacto", "no explosivo", "chatarra", "не боєприпас", "не внп", "брухт", "металобрухт",
        "خردة",
    ),
    Outcome.DESTROYED: (
        "destroyed in situ", "demolished", "destruido", "destruida", "знищено", "уничтожено", "تم التدمير",
    ),
    Outcome.REMOVED: ("retirado", "retirada", "вилучено", "вивезено", "изъято", "تمت الإزالة"),
}  # fmt: skip
_OUTCOME_OF = {folded(word): outcome for outcome, words in _WORDS.items() for word in (outcome, *words)}
# What the form's columns may be called, folded, from the surest name to the least sure.
COLUMN_NAMES = {
    "found": (r"found\??", r"(found|encontrado|hallado|знайдено)( ?[?(].*)?"),
    "outcome": ("outcome", "result|resultado|результат"),
    "device": ("device", "artefacto|dispositivo|пристрій|боєприпас"),
    "condition": ("condition", "condicion|стан"),
    "depth_cm": ("depth cm", r"(depth|profundidad|глибина)(\W.*)?"),
    "date": ("date", "when|fecha|дата"),
    "team": ("team", "who|equipo|quien|група|команда|хто"),
    "remarks": ("remarks", "comments?|observaciones|comentarios|примітки|коментар"),
}


@dataclass(frozen=True, kw_only=True)
class Report:
    """One filled-in row of the form."""

    where: str = field(compare=False)  # Its file and row, for messages.
    name: str | None  # The id of its contact or area. An object that was no contact has none.
    outcome: Outcome | None  # None if the team only left a remark.
    shape: Any = None  # A point or polygons in degrees, if the row gives any.
    device: str | None = None
    condition: str | None = None
    depth_cm: float | None = None
    date: str | None = None
    team: str | None = None
    remarks: str | None = None
    land: LandStatus | None = None  # What an area is now, if the team said so.
    work: str | None = None  # What an area was planned for.

    @property
    def is_ordnance(self) -> bool:
        """Whether the team found ordnance, whatever became of it."""
        return bool(self.outcome and self.outcome.is_ordnance)

    @property
    def found(self) -> str | None:
        """As the column of that name stores it: yes, no or nothing."""
        return self.outcome and ("yes" if self.is_ordnance else "no")

    def values(self) -> Row:
        """Its values for RESULT_FIELDS."""
        return {name: getattr(self, name) for name in RESULT_FIELDS}


def outcome_meant(text: str) -> Outcome | None:
    """The outcome that a team's word stands for, or None."""
    return _OUTCOME_OF.get(folded(text).strip(".!"))
