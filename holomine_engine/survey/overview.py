"""A task at a glance, for the panel and for reports. Standard library only."""

from collections import Counter
from dataclasses import dataclass

from .file import SurveyFile
from .records import ContactStatus, Flight


@dataclass(frozen=True)
class Overview:
    """Areas are in square metres, and None where the survey has no boundary or does not record them."""

    flights: list[Flight]
    images: Counter[str]  # By flight.
    imaged_m2: float | None
    task_m2: float | None
    gaps_m2: float | None
    contacts: Counter[tuple[str, ContactStatus]]  # By class and status.
    disputed: int
    inspected_m2: float  # Searched by eye.

    @property
    def share_imaged(self) -> float | None:
        """Of the ground within the task's boundary."""
        return 1 - self.gaps_m2 / self.task_m2 if self.task_m2 and self.gaps_m2 is not None else None

    def count(self, status: ContactStatus) -> int:
        """The contacts of any class that have this status."""
        return sum(number for (_, own), number in self.contacts.items() if own is status)


def overview_of(survey: SurveyFile) -> Overview:
    """As the survey stands now."""
    run = survey.last_run
    gaps = survey.shapes("gaps")
    # A survey from an older HoloMine has gaps, but does not hold its boundary.
    has_task = survey.shapes("survey_boundary") if survey.has_layer("survey_boundary") else survey.has_layer("gaps")
    gaps_m2 = sum(row["area_m2"] or 0 for row in gaps) if gaps or has_task else None
    return Overview(
        survey.flights(),
        Counter(source.flight for source in survey.sources()),
        run["imaged_m2"],
        run["task_m2"],
        gaps_m2,
        survey.tally_by_class(),
        len(survey.disputed()),
        survey.inspected_m2(),
    )
