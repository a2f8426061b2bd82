"""A mission as a KMZ in DJI's WPML 1.0.2, which DJI Pilot 2 and FlightHub 2 import.

The format is described in DJI's Cloud API documentation. The KMZ holds the mission twice: `template.kml` is what the
app shows and edits, and `waylines.wpml` is what the aircraft flies. WPML has no element for the exposure time.
"""

import io
import math
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element  # nosec B405 # It only writes.

import numpy as np

from ...errors import InputError
from ...files.disk import write_whole
from ...files.in_use import when_free
from ...files.signatures import is_signed, signed
from ...geometry.geodesy import WGS84, convert
from ...language import tr
from .kml import add, new_document, to_bytes
from .route import TRANSIT_M_S, Mission, Waypoint

NAMESPACE = "http://www.dji.com/wpmz/1.0.2"
MAX_WAYPOINTS = 65_535
MAX_TRANSIT_M = 1500

_STOP = "toPointAndStopWithDiscontinuityCurvature"
_FLY_THROUGH = "toPointAndPassWithContinuityCurvature"
_ROUNDING_M = 0.2  # Of a waypoint that is passed. Two of these must fit in the shortest leg.
_HEADING = {"waypointHeadingMode": "followWayline", "waypointHeadingPathMode": "followBadArc"}
_LOOK_DOWN = {
    "payloadPositionIndex": 0,
    "gimbalHeadingYawBase": "north",
    "gimbalRotateMode": "absoluteAngle",
    "gimbalPitchRotateEnable": 1,
    "gimbalPitchRotateAngle": -90,
    "gimbalRollRotateEnable": 0,
    "gimbalRollRotateAngle": 0,
    "gimbalYawRotateEnable": 0,
    "gimbalYawRotateAngle": 0,
    "gimbalRotateTimeEnable": 0,
    "gimbalRotateTime": 0,
}


@dataclass(frozen=True)
class Aircraft:
    """DJI's numbers for an aircraft and its camera, and its name for the colour lens."""

    drone: int
    variant: int
    payload: int
    lens: str = "wide"


# By the Model tag of their photos.
AIRCRAFT = {
    "M3E": Aircraft(77, 0, 66),
    "M3T": Aircraft(77, 1, 67),
    "M3M": Aircraft(77, 2, 68, "visable"),  # DJI's spelling.
    "M30": Aircraft(67, 0, 52),
    "M30T": Aircraft(67, 1, 53),
    "M3D": Aircraft(91, 0, 80),
    "M3TD": Aircraft(91, 1, 81),
    "M4E": Aircraft(99, 0, 88),
}


def write_missions(
    out: Path, missions: list[Mission], epsg: int, aircraft: Aircraft, photo_spacing_m: float
) -> list[Path]:
    """Write the first mission as `out`, the next as NAME-2.kmz, and so on. An earlier plan's others are removed."""
    signature = f"HoloMine plan {out.name}"  # English: it marks our own files.
    numbered = re.compile(rf"{re.escape(out.stem)}-\d+")
    earlier = [path for path in out.parent.glob(f"*{out.suffix}") if numbered.fullmatch(path.stem)]
    ours = [path for path in earlier if is_signed(path, signature)]
    paths = [out, *(out.with_stem(f"{out.stem}-{number}") for number in range(2, len(missions) + 1))]
    for path in paths[1:]:
        if path.exists() and path not in ours:
            raise InputError(
                tr("{file} would be replaced, and it is not from this plan. Choose another name.", file=path.name)
            )
    contents = [signed(_kmz(mission, epsg, aircraft, photo_spacing_m), signature) for mission in missions]
    # First, so that a job that is stopped never leaves missions of two plans under one name.
    for path in ours:
        when_free(path, path.unlink)
    for path, content in zip(paths, contents, strict=True):
        write_whole(path, content)
    return paths


def _kmz(mission: Mission, epsg: int, aircraft: Aircraft, photo_spacing_m: float) -> bytes:
    if len(mission.waypoints) > MAX_WAYPOINTS:
        raise InputError(
            tr(
                "A mission has more than {max_waypoints:,} waypoints. Give a shorter battery time.",
                max_waypoints=MAX_WAYPOINTS,
            )
        )
    if mission.transit_m > MAX_TRANSIT_M:
        raise InputError(
            tr(
                "The ground rises more than {max_transit_m:,} m above the take-off point. Take off higher.",
                max_transit_m=MAX_TRANSIT_M,
            )
        )
    lon_lat = convert([waypoint.point[:2] for waypoint in mission.waypoints], epsg, WGS84)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, template in (("template.kml", True), ("waylines.wpml", False)):
            root, document = new_document(wpml=NAMESPACE)
            _fill(document, {"missionConfig": _settings(mission, aircraft)})
            folder = add(document, "Folder")
            _fill(folder, _template_header(mission) if template else _wayline_header(mission))
            _add_waypoints(folder, mission, lon_lat, aircraft, photo_spacing_m, template)
            if template:
                _fill(folder, {"payloadParam": {"payloadPositionIndex": 0, "imageFormat": aircraft.lens}})
            archive.writestr(f"wpmz/{name}", to_bytes(root))
    return content.getvalue()


def _fill(parent: Element, values: Mapping[str, Any]) -> None:
    """Add a WPML element for each value. A mapping becomes an element with children."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            _fill(add(parent, f"wpml:{name}"), value)
        else:
            add(parent, f"wpml:{name}", value)


def _settings(mission: Mission, aircraft: Aircraft) -> dict[str, Any]:
    """The drone never lands or hovers over the area: it comes home at the end, and when the link is lost."""
    return {
        "flyToWaylineMode": "safely",
        "finishAction": "goHome",
        "exitOnRCLost": "executeLostAction",
        "executeRCLostAction": "goBack",
        "takeOffSecurityHeight": mission.transit_m,
        "globalTransitionalSpeed": TRANSIT_M_S,
        "globalRTHHeight": mission.transit_m,
        "droneInfo": {"droneEnumValue": aircraft.drone, "droneSubEnumValue": aircraft.variant},
        "payloadInfo": {"payloadEnumValue": aircraft.payload, "payloadPositionIndex": 0},
    }


def _template_header(mission: Mission) -> dict[str, Any]:
    return {
        "templateType": "waypoint",
        "templateId": 0,
        "waylineCoordinateSysParam": {"coordinateMode": "WGS84", "heightMode": "relativeToStartPoint"},
        "autoFlightSpeed": _speed(mission.waypoints[-1]),
        "globalHeight": mission.transit_m,
        "gimbalPitchMode": "usePointSetting",
        "globalWaypointHeadingParam": _HEADING,
        "globalWaypointTurnMode": _STOP,
        "globalUseStraightLine": 1,
    }


def _wayline_header(mission: Mission) -> dict[str, Any]:
    return {
        "templateId": 0,
        "executeHeightMode": "relativeToStartPoint",
        "waylineId": 0,
        "autoFlightSpeed": _speed(mission.waypoints[-1]),
        # This is also run when an interrupted mission is resumed.
        "startActionGroup": _action("gimbalRotate", _LOOK_DOWN),
    }


def _add_waypoints(
    folder: Element, mission: Mission, lon_lat: np.ndarray, aircraft: Aircraft, photo_spacing_m: float, template: bool
) -> None:
    group_ids = count()
    for index, (waypoint, (lon, lat)) in enumerate(zip(mission.waypoints, lon_lat, strict=True)):
        mark = add(folder, "Placemark")
        add(add(mark, "Point"), "coordinates", f"{lon:.8f},{lat:.8f}")
        _fill(mark, {"index": index, **_flying(waypoint, template)})
        if waypoint.photos_for:
            for group in _line_actions(index, waypoint, aircraft, photo_spacing_m, group_ids):
                _fill(mark, {"actionGroup": group})


def _flying(waypoint: Waypoint, template: bool) -> dict[str, Any]:
    height = f"{waypoint.point[2]:.2f}"
    turn = {
        "waypointTurnMode": _STOP if waypoint.stops else _FLY_THROUGH,
        "waypointTurnDampingDist": 0 if waypoint.stops else _ROUNDING_M,
    }
    shared = {
        "waypointSpeed": _speed(waypoint),
        "waypointHeadingParam": _HEADING,
        "waypointTurnParam": turn,
        "useStraightLine": 1,
    }
    if not template:
        return {"executeHeight": height, **shared}
    own = {f"useGlobal{name}": 0 for name in ("Height", "Speed", "HeadingParam", "TurnParam")}
    # The ellipsoid height is required, but with heights above the take-off point it is not known.
    return {"ellipsoidHeight": height, "height": height, **own, **shared, "gimbalPitchAngle": -90}


def _line_actions(
    index: int, start: Waypoint, aircraft: Aircraft, photo_spacing_m: float, group_ids: Iterator[int]
) -> Iterator[dict[str, Any]]:
    """At a line's start the camera is turned down. Then it takes photos by distance until the line's end."""
    photo = {"payloadPositionIndex": 0, "fileSuffix": "", "payloadLensIndex": aircraft.lens}
    by_distance = {"actionTriggerType": "multipleDistance", "actionTriggerParam": _rounded_down(photo_spacing_m)}
    for legs, trigger, action in (
        (0, {"actionTriggerType": "reachPoint"}, _action("gimbalRotate", _LOOK_DOWN)),
        (start.photos_for, by_distance, _action("takePhoto", {**photo, "useGlobalPayloadLensIndex": 0})),
    ):
        yield {
            "actionGroupId": next(group_ids),
            "actionGroupStartIndex": index,
            "actionGroupEndIndex": index + legs,
            "actionGroupMode": "sequence",
            "actionTrigger": trigger,
            **action,
        }


def _action(name: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {"action": {"actionId": 0, "actionActuatorFunc": name, "actionActuatorFuncParam": parameters}}


def _speed(waypoint: Waypoint) -> float:
    return _rounded_down(waypoint.speed_m_s)


def _rounded_down(value: float) -> float:
    return max(math.floor(100 * value), 1) / 100
