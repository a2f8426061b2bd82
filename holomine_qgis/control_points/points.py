"""One flight's control points, and how far each is from where the survey puts its pixel."""

import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from qgis import core

from ...holomine_engine.jobs import JOBS
from ...holomine_engine.jobs.stored_settings import restored_settings
from ...holomine_engine.survey.anchors import on_ground
from ...holomine_engine.survey.control_text import NO_POINTS, Picked, lines_of, parse_point
from ...holomine_engine.survey.opening import reading
from ...holomine_engine.survey.records import Flight

PHOTO_JOBS = ("detect-photos", "locate-boxes")
WGS84 = core.QgsCoordinateReferenceSystem.fromEpsgId(4326)


def photo_flights(survey: Path) -> list[Flight]:
    """The flights that control points can move."""
    with reading(survey) as file:
        return [flight for flight in file.flights() if flight.job in PHOTO_JOBS]


@dataclass(frozen=True)
class Misses:
    """Metres, for each point. NaN where its pixel is not placed."""

    now: np.ndarray  # From where the survey puts the pixel.
    residual: np.ndarray  # What is left if the whole flight is shifted onto the points.


class FlightPoints:
    """It starts with the points that the flight was last run with."""

    def __init__(self, survey: Path, flight: Flight) -> None:
        self.survey = survey
        self.flight = flight
        with reading(survey) as file:
            rows = file.coverage(flight.name)
        self._files = [row.source for row in rows]
        self.photos = [row.source for row in rows if row.error_m is not None]
        stored = flight.settings.get("control") or []
        self.points = [parse_point(line) for line in lines_of([stored] if isinstance(stored, str) else stored)]

    def source_of(self, point: Picked) -> str:
        """The survey's name for the point's photo."""
        return next(iter(point.named_among(self.photos)), point.photo)

    def misses(self) -> Misses:
        """By the survey as it is now."""
        offsets = np.full((len(self.points), 2), np.nan)
        with reading(self.survey) as file:
            zone = core.QgsCoordinateReferenceSystem.fromEpsgId(file.epsg)
            to_zone = core.QgsCoordinateTransform(WGS84, zone, core.QgsProject.instance())
            for row, point in enumerate(self.points):
                if not (anchors := file.anchors(self.flight.name, self.source_of(point))):
                    continue
                landed = on_ground(np.array(anchors), np.array([(point.x_px, point.y_px)]))[0][0]
                try:
                    place = to_zone.transform(point.lon, point.lat)
                except core.QgsCsException:
                    continue
                offsets[row] = (place.x(), place.y()) - landed
        known = offsets[np.isfinite(offsets[:, 0])]
        shift = np.median(known, axis=0) if len(known) else 0  # One wrong point does not pull the median.
        return Misses(np.hypot(*offsets.T), np.hypot(*(offsets - shift).T))

    def parameters(self) -> dict[str, Any]:
        """For the algorithm that runs the flight again with these points. Its other settings are stored."""
        # The flight's folder may hold other flights too, which these points are not for.
        common = posixpath.commonpath([posixpath.dirname(source) for source in self._files])
        lines = [point.text(posixpath.relpath(self.source_of(point), common or ".")) for point in self.points]
        job = JOBS[self.flight.job]
        needed = [parameter for parameter in job.settings if parameter.required]
        stored = restored_settings(needed, self.flight, self.survey, {})
        return {
            "INPUT": str(self.flight.folder / common),
            "OUTPUT": str(self.survey),
            "CONTROL": "\n".join(lines) or NO_POINTS,
            **{name.upper(): str(value) for name, value in stored.items()},
        }
