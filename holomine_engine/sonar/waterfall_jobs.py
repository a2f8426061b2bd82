"""What the review panel's waterfall asks of the engine: the pings round a contact, and the analyst's corrections."""

import base64
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.disk import write_whole
from ..files.images import to_jpeg
from ..language import tr
from ..results import Result
from ..results.sonar import ShadowResult
from ..survey.decisions import step
from ..survey.opening import reading
from ..survey.records import Sighting
from ..survey.sources import open_source
from ..work.progress import Progress
from .bottom_edits import checked_stroke, edits_path, write_strokes
from .describing import shadow_and_height
from .levelling import as_rgb
from .line import SonarLine
from .picture import XTF
from .water_column import slant_picture
from .waterfall import Waterfall

MAX_HALF_PX = 1200
MAX_ROWS = 2400
REACH_M = 20  # Of track, before the contact and after it.


def _line_of(survey: Path, contact: str, sighting: int | None, folder: Path | None) -> tuple[SonarLine, Sighting]:
    """The contact's sighting with this feature id, or its best in an XTF file, and the line that it is in."""
    with reading(survey) as file:
        sightings = [seen for seen in file.contact(contact).sightings if seen.source.lower().endswith(XTF)]
        seen = next((seen for seen in sightings if sighting in (None, seen.fid)), None)
        if seen is None:
            raise InputError(
                tr("{contact} has no such sighting in an XTF file, so it has no waterfall.", contact=contact)
            )
        flight = file.flight(seen.flight)
    source = open_source(flight, seen, folder)
    if not isinstance(source, Waterfall):
        raise InputError(tr("{source} is not an XTF file.", source=seen.source))
    return source.line, seen


def _is_corrected(line: SonarLine) -> bool:
    return any(channel.corrected for channel in line.recording.sides.values())


def show_waterfall(
    *, survey: Path, contact: str, sighting: int | None, folder: Path | None, out: Path, progress: Progress
) -> Result:
    """Write, as JSON, the pings round a contact as they were recorded, with the bottom track and the contact's box."""
    line, seen = _line_of(survey, contact, sighting, folder)
    half_px = min(MAX_HALF_PX, math.ceil(line.far_m / line.step_m))
    cell_m = line.far_m / half_px
    reach_px = seen.h_px / 2 + REACH_M / line.step_m
    top = max(0, seen.y_px - reach_px)
    bottom = min(line.size[1], seen.y_px + reach_px)
    rows = int(np.clip((bottom - top) * line.step_m / cell_m, 2, MAX_ROWS))
    pings = line.pings_at(top + (np.arange(rows) + 0.5) * (bottom - top) / rows)

    altitude_m = float(line.at(seen.y_px, line.altitude_m))
    ground_m = (seen.x_px + np.array([-0.5, 0.5]) * seen.w_px - line.size[0] / 2) * line.step_m
    # The box of something in the water holds its slant range already.
    as_it_is = _is_corrected(line) or seen.details.get("above_m") is not None
    slant_m = ground_m if as_it_is else np.copysign(np.hypot(ground_m, altitude_m), ground_m)
    box_rows = (seen.y_px + np.array([-0.5, 0.5]) * seen.h_px - top) * rows / (bottom - top)
    content = {
        "source": seen.source,
        "jpeg": base64.b64encode(to_jpeg(as_rgb(slant_picture(line, pings, line.far_m, half_px)), 95)).decode(),
        "cell_m": cell_m,
        "pings": pings.tolist(),
        "altitudes_m": line.altitude_m[pings].round(3).tolist(),
        "is_slant": not _is_corrected(line),
        "corrections": len(line.strokes),
        "box": np.c_[half_px + slant_m / cell_m, box_rows].ravel().tolist(),
    }
    write_whole(out, json.dumps(content))
    return Result([tr("Cut pings {first} to {last} of {source}.", first=pings[0], last=pings[-1], source=seen.source)])


def correct_bottom(
    *, survey: Path, contact: str, sighting: int | None, points: str | None, folder: Path | None, progress: Progress
) -> Result:
    """Add a correction to the bottom track of the contact's line or, with no points, take back the latest."""
    line, seen = _line_of(survey, contact, sighting, folder)
    path = line.recording.path
    if not points:
        if not line.strokes:
            raise InputError(tr("The bottom track of {source} has no correction to take back.", source=seen.source))
        write_strokes(path, line.strokes[:-1])
        return Result([tr("Took back the latest correction to the bottom track of {source}.", source=seen.source)])
    try:
        stroke = checked_stroke([pair.split() for pair in points.split(";")])
    except ValueError:
        raise InputError(
            tr("Give two or more points, each a ping and a range in metres, like '120 4.5; 180 4.75'.")
        ) from None
    if stroke[:, 1].max() >= line.far_m:
        raise InputError(tr("The seabed must lie within the sonar's range, which is {far_m:.0f} m.", far_m=line.far_m))
    if stroke[0, 0] < 0 or stroke[-1, 0] >= len(line.recording):
        raise InputError(tr("{source} has the pings 0 to {last}.", source=seen.source, last=len(line.recording) - 1))
    write_strokes(path, [*line.strokes, stroke])
    return Result(
        [
            tr(
                "Saved in {file}. Run the detection and the mosaic again to apply it to the map.",
                file=edits_path(path).name,
            )
        ]
    )


def measure_shadow(
    *,
    survey: Path,
    contact: str,
    sighting: int | None,
    ping: int,
    start: float,
    end: float,
    who: str,
    folder: Path | None,
    progress: Progress,
) -> ShadowResult:
    """Give the contact the height that a shadow between these two ranges implies."""
    line, seen = _line_of(survey, contact, sighting, folder)
    if ping >= len(line.recording):
        raise InputError(tr("{source} has the pings 0 to {last}.", source=seen.source, last=len(line.recording) - 1))
    if not line.has_altitude:
        raise InputError(tr("The altitude in {source} is not known. Draw its bottom track first.", source=seen.source))
    altitude_m = float(line.altitude_m[ping])
    near_m, far_m = sorted(math.hypot(each, altitude_m * _is_corrected(line)) for each in (start, end))
    if far_m <= altitude_m or max(start, end) > line.far_m:
        raise InputError(tr("A shadow must end on the seabed: beyond the bottom track, and within the sonar's range."))
    if far_m - near_m < line.sample_m:
        raise InputError(
            tr("That is less than one sample, which is {sample_cm:.0f} cm long.", sample_cm=100 * line.sample_m)
        )
    shadow_m, height_m = shadow_and_height(altitude_m, near_m, far_m, line.sample_m)
    sizes = {"shadow_m": round(shadow_m, 2), "height_m": round(height_m * math.cos(line.track.pitches[ping]), 2)}
    said = tr(
        "The shadow is {shadow_m:g} m long, so the object is {height_m:g} m high.",
        shadow_m=sizes["shadow_m"],
        height_m=sizes["height_m"],
    )
    with step(survey, who) as made:
        before = made.survey.contact(contact)
        made.change("measure", before, replace(before, details=before.details | sizes), said)
    return ShadowResult([said], contact_id=contact, shadow_m=sizes["shadow_m"], height_m=sizes["height_m"])
