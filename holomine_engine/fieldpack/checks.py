"""The check that every pack passes, whoever drew its areas: nothing that a team is given lies in a stand-off."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from ..errors import InputError
from ..language import tr
from .keep_out import KeepOut
from .records import Area, Inputs, Reason, places_of, shapes_of
from .stand_offs import Circles, StandOffs

_NAMED = 3  # Breaches that a message names.
# Under `check`, for an area or a boundary point whose leg is not to be walked.
IN_A_STAND_OFF = "IN A STAND-OFF"
IN_AN_AREA = "IN A HAZARDOUS AREA"


@dataclass(frozen=True, kw_only=True)
class Breach:
    """A leg of a boundary that enters a stand-off or another hazardous area, or starts or ends in one."""

    area: str
    point: str
    to: str
    line: shapely.LineString  # In degrees.
    hazard: str | None  # None for a draft whose contacts are not in the pack, and that keeps less far from them.
    radius_m: float | None
    ground: str | None = None  # The hazardous area, for a leg that enters no stand-off.

    @property
    def check(self) -> str:
        """Why the leg is not to be walked."""
        return IN_AN_AREA if self.ground else IN_A_STAND_OFF


def check_control_points(inputs: Inputs, circles: Circles, keep_out: KeepOut, is_to_approve: bool) -> list[str]:
    """Teams walk to a control point, so one within a stand-off is refused. Returns warnings.

    One in a recorded hazardous area is allowed only in a draft.
    """
    places = places_of(inputs.controls)
    for control, hazard in zip(inputs.controls, circles.holding(places), strict=True):
        if hazard >= 0:
            raise InputError(
                tr(
                    "The control point {control} lies within the stand-off of the contact {contact}. Move it.",
                    control=control.name,
                    contact=inputs.hazards[hazard].name,
                )
            )
    warnings = []
    for index, part in keep_out.holding(shapely.points(places)):
        if keep_out.is_recorded[part]:
            text = tr(
                "The control point {point} lies inside {place}, where nobody may walk.",
                point=inputs.controls[index].name,
                place=keep_out.names[part],
            )
            if is_to_approve:
                raise InputError(tr("The pack cannot be approved. {cause} Move it or leave it out.", cause=text))
            warnings.append(tr("CANNOT BE APPROVED. {cause} Do not go there.", cause=text))
    unchecked = _drafts_without_contacts(inputs)
    for area, control in shapely.STRtree(shapely.points(places)).query(shapes_of(inputs.areas), "intersects").T:
        names = {"point": inputs.controls[control].name, "area": inputs.areas[area].name}
        if area in unchecked:
            raise InputError(
                tr(
                    "The control point {point} lies inside the area {area}, whose contacts are not in the pack. Move "
                    "it, or add their survey.",
                    **names,
                )
            )
        if inputs.areas[area].reason is not Reason.RECORDED_HAZARD:
            warnings.append(tr("The control point {point} lies inside the area {area}.", **names))
    return warnings


def find_breaches(inputs: Inputs, circles: Circles, stand_offs: StandOffs) -> list[Breach]:
    """Every failing leg of every area, against every live hazard, inside that area or not."""
    rings = [(index, ring) for index, area in enumerate(inputs.areas) for ring in area.outline]
    if not rings:
        return []
    sizes = [len(ring.places) for _, ring in rings]
    starts = np.concatenate([ring.places for _, ring in rings])
    ends = np.concatenate([ring.onward for _, ring in rings])
    met = circles.met_by(starts, ends)
    too_narrow = {
        index for index in _drafts_without_contacts(inputs) if _is_too_narrow(inputs.areas[index], stand_offs)
    }
    ends[:, 0] += 360 * np.round((starts[:, 0] - ends[:, 0]) / 360)  # So that no line goes round the world.
    breaches = []
    for (index, ring), first in zip(rings, np.cumsum(sizes) - sizes, strict=True):
        own = met[first : first + len(ring.places)]
        for leg in np.flatnonzero((own >= 0) | (index in too_narrow)):
            hazard = own[leg]
            breach = Breach(
                area=inputs.areas[index].name,
                point=ring.names[leg],
                to=ring.names[(leg + 1) % len(ring.names)],
                line=shapely.LineString([starts[first + leg], ends[first + leg]]),
                hazard=inputs.hazards[hazard].name if hazard >= 0 else None,
                radius_m=float(circles.radii_m[hazard]) if hazard >= 0 else None,
            )
            breaches.append(breach)
    return breaches


def find_crossings(inputs: Inputs, keep_out: KeepOut, breaches: list[Breach]) -> list[Breach]:
    """Every leg, but for the `breaches`, that enters another hazardous area."""
    known = {(breach.area, breach.point) for breach in breaches}
    crossings = []
    for index, area in enumerate(inputs.areas):
        starts = np.concatenate([ring.places for ring in area.outline])
        ends = np.concatenate([ring.onward for ring in area.outline])
        turns = np.round((starts - ends) / 360) * (360, 0)
        lines = shapely.linestrings(np.stack([starts, ends + turns], axis=1))
        entered = keep_out.entered_by_boundary(index, lines)
        if turns.any():  # Areas are cut at the 180th meridian, so the far side is tried too.
            entered |= keep_out.entered_by_boundary(
                index, shapely.linestrings(np.stack([starts - turns, ends], axis=1))
            )
        names = [pair for ring in area.outline for pair in pairwise([*ring.names, ring.names[0]])]
        for leg, ground in sorted(entered.items()):
            point, to = names[leg]
            if (area.name, point) not in known:
                crossings.append(
                    Breach(
                        area=area.name, point=point, to=to, line=lines[leg], hazard=None, radius_m=None, ground=ground
                    )
                )
    return crossings


def crossing_warnings(crossings: list[Breach]) -> list[str]:
    """One line if any leg enters another hazardous area, or none."""
    if not crossings:
        return []
    return [
        tr(
            "CANNOT BE APPROVED. {crossings} Do not walk or mark these legs. They are marked STOP and have no bearing. "
            "The layer breaches shows them.",
            crossings=_crossings_described(crossings),
        )
    ]


def _crossings_described(crossings: list[Breach]) -> str:
    first = crossings[0]
    return tr(
        "The boundaries enter another hazardous area on {legs:# leg|# legs} of {areas:# area|# areas}, such as {area} "
        "from {point} to {to}, in {ground}.",
        legs=len(crossings),
        areas=len({crossing.area for crossing in crossings}),
        area=first.area,
        point=first.point,
        to=first.to,
        ground=first.ground,
    )


def described(breaches: list[Breach]) -> str:
    """How many legs fail, and the first in each of a few areas."""
    firsts = {breach.area: breach for breach in reversed(breaches)}
    examples = [
        tr(
            "{area} from {point} to {to}, near {hazard}",
            area=breach.area,
            point=breach.point,
            to=breach.to,
            hazard=breach.hazard,
        )
        if breach.hazard
        else tr("{area}, which was drafted for a smaller stand-off", area=breach.area)
        for breach in list(firsts.values())[::-1][:_NAMED]
    ]
    return tr(
        "The boundaries enter a stand-off on {legs:# leg|# legs} of {areas:# area|# areas}, such as {examples}.",
        legs=len(breaches),
        areas=len(firsts),
        examples="; ".join(examples),
    )


def check_approval(breaches: list[Breach], crossings: list[Breach], is_stand_off_set: bool) -> None:
    """Refuse to approve a pack that fails."""
    if not is_stand_off_set:
        raise InputError(
            tr("A pack cannot be approved before your organisation has set its stand-off. Give it with --stand-off.")
        )
    if breaches:
        raise InputError(
            tr(
                "The pack cannot be approved. {breaches} Draft the areas again from the same surveys and with the "
                "same stand-off, or redraw them. A pack that is exported without approval marks each of these legs.",
                breaches=described(breaches),
            )
        )
    if crossings:
        raise InputError(
            tr(
                "The pack cannot be approved. {crossings} Join areas that touch into one area, so that its boundary "
                "goes round them all. If an area is no longer a hazard, give it the status cancelled or cleared. A "
                "pack that is exported without approval marks each of these legs.",
                crossings=_crossings_described(crossings),
            )
        )


def _drafts_without_contacts(inputs: Inputs) -> set[int]:
    """The indices of the areas that were drafted round contacts of which the pack holds none."""
    drafts = {index for index, area in enumerate(inputs.areas) if area.is_drafted}
    if not drafts:
        return drafts
    ended = np.array([each.place for each in inputs.dealt_with if each.place]).reshape(-1, 2)
    known = shapely.points(np.concatenate([places_of(inputs.hazards), ended]))
    return drafts - set(shapely.STRtree(known).query(shapes_of(inputs.areas), "intersects")[0].tolist())


def _is_too_narrow(draft: Area, stand_offs: StandOffs) -> bool:
    needed_m = stand_offs.widest_m if draft.own.get("unresolved") else max(map(stand_offs.of_class, draft.devices))
    return needed_m > (draft.drafted_for_m or 0)
