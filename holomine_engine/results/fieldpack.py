"""What the jobs of field packs return."""

from dataclasses import dataclass

from . import Result


@dataclass(frozen=True, kw_only=True)
class PackResult(Result):
    """An exported field pack.

    Attributes:
        contact_count: The live contacts on its maps.
        area_count: Its areas.
        not_on_map: The features that it lists because they have no usable position.
        breach_count: The legs in a stand-off or in another hazardous area. With any, the pack cannot be approved.
    """

    contact_count: int
    area_count: int
    not_on_map: int
    breach_count: int


@dataclass(frozen=True, kw_only=True)
class DraftResult(Result):
    """Drafted hazard areas.

    Attributes:
        layers: The layers that were written.
        area_count: The areas.
    """

    layers: list[str]
    area_count: int


@dataclass(frozen=True, kw_only=True)
class FieldResultsResult(Result):
    """Imported field results.

    Attributes:
        layers: The layers that were written. Empty if only a survey was updated.
        find_count: The finds in the file of events, with those of earlier imports; without one, those of this import.
    """

    layers: list[str]
    find_count: int
