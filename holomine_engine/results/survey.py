"""What the jobs that write or change a survey return."""

from dataclasses import dataclass

from . import Result


@dataclass(frozen=True, kw_only=True)
class SurveyResult(Result):
    """Of a job that adds a flight, runs one again, removes one or merges surveys. Totals are the whole survey's."""

    flight: str | None = None  # The flight that the job worked on; the last, if there were several.
    contact_count: int
    sightings: int
    not_imaged: int = 0  # This job's inputs, or parts of them, that were not imaged well enough.
    imaged_m2: float
    gaps_m2: float | None  # None for a survey without a boundary.
    layers: list[str]  # Those that the file has for the map.


@dataclass(frozen=True, kw_only=True)
class MergeResult(SurveyResult):
    """Of merge-surveys."""

    disputed_count: int  # Contacts on which people disagree.


@dataclass(frozen=True, kw_only=True)
class ComparisonResult(Result):
    """Of compare-surveys. The counts leave out contacts that are no longer live."""

    new_count: int
    unchanged_count: int
    not_seen_count: int
    not_imaged_count: int
    layers: list[str]


@dataclass(frozen=True, kw_only=True)
class ContactResult(Result):
    """Of a job that adds, merges or splits a contact."""

    contact_id: str  # The contact that was made or kept.


@dataclass(frozen=True, kw_only=True)
class TrainingSetResult(Result):
    """Of export-training-set: the numbers of tiles."""

    objects: int
    negatives: int


@dataclass(frozen=True, kw_only=True)
class WindowResult(Result):
    """Of show-source, in the image's pixels: the corner of the part that was written, and the whole image's size."""

    left: int
    top: int
    width: int
    height: int
