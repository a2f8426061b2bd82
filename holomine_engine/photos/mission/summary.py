"""What plan-flight tells the pilot."""

import math
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import shapely

from ...language import tr
from ...results.flights import FlightPlanResult
from ..target import Target
from .ground import Ground, ModelledGround
from .pattern import CEILING_M, FlightPattern
from .route import Route


def doubts(ground: Ground, pattern: FlightPattern, taken_with: str | None, aircraft: str) -> list[str]:
    """Warnings about what the missions were planned from."""
    warnings = []
    if isinstance(ground, ModelledGround) and ground.cell_m > pattern.height_m:
        warnings.append(
            tr(
                "COARSE TERRAIN MODEL: its cells are {cell_m:.0f} m wide, and the drone flies at {height_m:.0f} m. "
                "Such a model hides banks and mounds, and can be several metres wrong. Look at the ground from higher "
                "up first.",
                cell_m=ground.cell_m,
                height_m=pattern.height_m,
            )
        )
    if taken_with and taken_with != aircraft:
        warnings.append(
            tr(
                "ANOTHER AIRCRAFT: the height and overlap suit the camera '{taken_with}', but the missions are for a "
                "DJI {aircraft}. Plan with a photo from the aircraft that will fly. For one that cannot take these "
                "missions, such as a Mini or an Air, write a .kml.",
                taken_with=taken_with,
                aircraft=aircraft,
            )
        )
    return warnings


def tenths(value: float) -> float:
    """Rounded down, as these are upper limits."""
    return math.floor(10 * value) / 10


def lines_result(
    pattern: FlightPattern, lines: list[np.ndarray], target: Target, shutter: float, area_m2: float, out: Path
) -> FlightPlanResult:
    """The settings to fly by, for `lines` of shape (2, 2) over an area of this size."""
    route_m = shapely.LineString(np.vstack(lines)).length
    photos = pattern.photos_on(lines)
    summary = [
        tr(
            "Fly at most {height_m} m above the ground ({gsd_cm:.2f} cm a pixel), at up to {speed_m_m} m/s, with the "
            "camera straight down and its shutter at 1/{shutter:g} s.",
            height_m=tenths(pattern.height_m),
            gsd_cm=pattern.gsd_cm,
            speed_m_m=tenths(pattern.speed_m_s),
            shutter=shutter,
        ),
        tr(
            "Above {limit_m:.1f} m the photos are too coarse for a {target}. Follow the terrain, and check for trees "
            "and wires, in the area and {reach_m} m round it.",
            limit_m=pattern.limit_m,
            target=target.name,
            reach_m=math.ceil(pattern.reach_m),
        ),
        tr(
            "Overlap {forward_overlap:.0%} forward and {side_overlap:.0%} sideways: a photo every "
            "{photo_spacing_m:.1f} m, on lines {line_spacing_m:.1f} m apart.",
            forward_overlap=pattern.forward_overlap,
            side_overlap=pattern.side_overlap,
            photo_spacing_m=pattern.photo_spacing_m,
            line_spacing_m=pattern.line_spacing_m,
        ),
        tr(
            "{area_ha:.2f} ha: {lines:# line|# lines}, {route_km:.1f} km, {photos:,} photos, about "
            "{minutes:# minute|# minutes} on the lines.",
            area_ha=area_m2 / 10000,
            lines=len(lines),
            route_km=route_m / 1000,
            photos=photos,
            minutes=max(1, round(route_m / pattern.speed_m_s / 60)),
        ),
    ]
    figures = {name: round(value, 3) for name, value in asdict(pattern).items()}
    return FlightPlanResult(summary, **figures, lines=len(lines), photos=photos, files=[str(out)])


def with_missions(
    result: FlightPlanResult, route: Route, paths: list[Path], aircraft: str, shutter: float, place: str
) -> FlightPlanResult:
    """The result, with what the pilot must know of each mission in `paths`."""
    minutes = [round(mission.duration_s / 60, 1) for mission in route.missions]
    transit_m = route.missions[0].transit_m
    summary = [
        tr(
            "{missions:# mission|# missions} for a DJI {aircraft}, each for one full battery:",
            missions=len(paths),
            aircraft=aircraft,
        ),
        *(
            "  " + tr("{file}: about {minutes} minutes.", file=path.name, minutes=math.ceil(time))
            for path, time in zip(paths, minutes, strict=True)
        ),
        tr("Take off {place}: all heights are measured from there.", place=place),
        tr(
            "At the end, and if the link is lost, the drone flies home {transit_m:g} m above the take-off point.",
            transit_m=transit_m,
        ),
    ]
    warnings = [
        tr("No aircraft has flown these missions yet. Check each in DJI Pilot 2, and try one over safe land first."),
        tr("Set the shutter to 1/{shutter:g} s on the camera. A mission file cannot set it.", shutter=shutter),
    ]
    if route.too_high_m:
        warnings.append(
            tr(
                "For {too_high_m:,} m of the lines the drone flies too high for the detector, to keep clear of steep "
                "ground. Expect gaps there.",
                too_high_m=math.ceil(route.too_high_m),
            )
        )
    lowest_m = min(waypoint.point[2] for mission in route.missions for waypoint in mission.waypoints) - result.height_m
    if (above_ground_m := transit_m - min(lowest_m, 0)) > CEILING_M:
        warnings.append(
            tr(
                "The way home is up to {above_ground_m:.0f} m above the ground. Check your height limit.",
                above_ground_m=above_ground_m,
            )
        )
    return replace(
        result,
        summary=result.summary + summary,
        warnings=warnings,
        files=[str(path) for path in paths],
        minutes=minutes,
        return_height_m=transit_m,
    )
