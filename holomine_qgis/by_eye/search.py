"""One person's way through the planned screens, and the record of what they inspected. It holds no widget."""

import secrets
from pathlib import Path

from qgis.core import QgsGeometry

from ...holomine_engine.errors import InputError
from ...holomine_engine.files.database import now
from ...holomine_engine.files.shape_blobs import shape_blob
from ...holomine_engine.language import tr
from ...holomine_engine.results.flights import Screen
from ...holomine_engine.survey.editor import editing
from ...holomine_engine.survey.records import Inspection

LOCK_WAIT_S = 3  # The window is frozen meanwhile.


class OutdatedError(InputError):
    """The survey was run again after the screens were planned, so their ground may have moved."""


class Search:
    """`run` is the survey's latest run when the screens were planned, and `left_m2` what was then left to inspect."""

    def __init__(self, survey: Path, run: int, screens: list[Screen], left_m2: float) -> None:
        self.screens = screens
        self.place = 0
        self._survey = survey
        self._run = run
        self._left_m2 = left_m2
        self._recorded: dict[int, Inspection] = {}

    @property
    def screen(self) -> Screen | None:
        """None past the last."""
        return self.screens[self.place] if self.place < len(self.screens) else None

    @property
    def is_recorded(self) -> bool:
        """Whether the present screen has been recorded as inspected."""
        return self.place in self._recorded

    @property
    def left_m2(self) -> float:
        """The ground that photos show and nobody has looked at."""
        return max(0, self._left_m2 - sum(self.screens[place].area_m2 for place in self._recorded))

    def record(self, who: str) -> None:
        """Save that this person has inspected the present screen."""
        screen = self.screens[self.place]
        ground = QgsGeometry.fromWkt(screen.ground)
        box = ground.boundingBox()
        bounds = (box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum())
        with editing(self._survey, LOCK_WAIT_S) as survey:
            if survey.last_run["fid"] != self._run:
                raise OutdatedError(tr("The survey has changed, so the screens are planned again."))
            earlier = QgsGeometry.unaryUnion([each.ground for each in survey.inspections(_shape, bounds)])
            in_task = QgsGeometry.fromWkt(screen.in_task).makeValid()
            new = in_task if earlier.isEmpty() else in_task.difference(earlier)
            inspection = Inspection(
                uid=secrets.token_hex(8),
                who=who,
                when=now(),
                flight=screen.flight,
                source=screen.source,
                digest=screen.digest,
                gsd_cm=screen.gsd_cm,
                pixels=screen.pixels,
                ground=ground,
                new_m2=0.0 if new.isEmpty() else round(new.area(), 3),
            )
            stored = None if ground.isEmpty() else shape_blob(bytes(ground.asWkb()), bounds, survey.epsg)
            survey.put_inspection(inspection, stored)
            survey.note_inspected_extent()
        self._recorded[self.place] = inspection

    def take_back(self, place: int) -> None:
        """Go back to a screen, which then no longer counts as inspected."""
        with editing(self._survey, LOCK_WAIT_S) as survey:
            survey.drop_inspection(self._recorded[place].uid)
        del self._recorded[place]
        self.place = place


def _shape(wkb: bytes) -> QgsGeometry:
    shape = QgsGeometry()
    shape.fromWkb(wkb)
    return shape.makeValid()
