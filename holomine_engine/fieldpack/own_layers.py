"""Knowing HoloMine's own layers for what they are, so that a turning point never becomes a hazard.

They are known by their columns, as a selection or a copy in another format has lost its record of how it was made.
"""

from enum import Enum

from ..files.layers import Layer
from ..language import noted

DRAFT_JOB = "draft-hazard-areas"
PACK_JOB = "export-field-pack"
RESULTS_JOB = "import-field-results"
PLAN_JOB = "plan-clearance"


class Role(Enum):
    """What a layer means to a pack. Each value says so in words."""

    USERS = noted("a user's hazards or areas")
    CONTACTS = "contacts"
    DRAFTS = noted("areas drafted round contacts")
    CLUSTERS = noted("a plan's clusters")
    CELLS = noted("cells of a plan, whose clusters are in the pack")
    ROUTES = noted("a plan's routes")
    RECORDED_HAZARDS = noted("a plan's recorded hazards")
    FINDS = noted("finds that teams reported")
    MINED_AREAS = noted("areas in which teams found something")
    BOUNDARY_POINTS = noted("boundary points, which a pack works out from the areas")
    CONTROL_POINTS = noted("control points, which are given apart from the layers")
    DERIVED = noted("shapes that HoloMine worked out, and no hazards or task areas")


UNNEEDED = (Role.BOUNDARY_POINTS, Role.CONTROL_POINTS, Role.DERIVED)
# The columns that tell each kind of layer. The first that fits counts.
_SIGNS = (
    ({"ring", "edge", "point", "to"}, Role.BOUNDARY_POINTS),
    ({"source", "x_px", "y_px"}, Role.DERIVED),  # A survey's sightings.
    ({"source", "status", "reason", "gsd_cm"}, Role.DERIVED),  # Its coverage.
    ({"approval", "contact_id", "radius_m"}, Role.DERIVED),  # A pack's circles and breaches.
    ({"contact_id"}, Role.CONTACTS),
    ({"task_id", "confirmed", "unresolved"}, Role.DRAFTS),
    ({"from_rank", "exp_mined"}, Role.ROUTES),
    ({"rank", "exp_mined"}, Role.CLUSTERS),
    ({"rank", "risk"}, Role.CELLS),
    ({"approval", "area_id"}, Role.USERS),
    ({"approval", "name", "mgrs"}, Role.CONTROL_POINTS),
    ({"approval", "block_id"}, Role.DERIVED),
    ({"approval", "name", "reason"}, Role.DERIVED),  # The community map.
    ({"approval", "survey", "status"}, Role.DERIVED),
    ({"approval", "layer", "details"}, Role.USERS),  # What an earlier pack could not map stays listed.
)
_BY_NAME = {
    (DRAFT_JOB, "areas"): Role.DRAFTS,
    (PLAN_JOB, "clusters"): Role.CLUSTERS,
    (RESULTS_JOB, "finds"): Role.FINDS,
    (RESULTS_JOB, "hazard_areas"): Role.MINED_AREAS,
    (PLAN_JOB, "hazards"): Role.RECORDED_HAZARDS,
}


def role_of(layer: Layer) -> Role:
    """Whatever is not surely HoloMine's own is the user's, and goes into the pack."""
    job = layer.record.get("job")
    if role := _BY_NAME.get((job or "", layer.title)):
        return role
    columns = {name.lower() for name in layer.columns}
    if "approval" in columns and not _is_stamped(layer):
        columns.remove("approval")  # The user's own column of that name.
    for signs, role in _SIGNS:
        if signs <= columns:
            return role
    return Role.DERIVED if layer.record else Role.USERS


def _is_stamped(layer: Layer) -> bool:
    stamps = set(layer.texts(layer.named("approval"))) - {None}
    # English: a column's value.
    return len(stamps) <= 1 and all(stamp == "DRAFT" or str(stamp).startswith("Approved by ") for stamp in stamps)
