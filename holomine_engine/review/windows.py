"""The jobs that hand the review panel pictures: a whole image, and a contact's spot in images that did not see it."""

import base64
import json
from contextlib import suppress
from pathlib import Path

from PIL import Image

from ..errors import InputError
from ..files.disk import beside, put_in_place, write_whole
from ..files.images import window_round
from ..language import tr
from ..results import Result
from ..results.survey import WindowResult
from ..survey.file import SurveyFile
from ..survey.opening import reading
from ..survey.records import Contact, Flight, Sighting
from ..survey.sources import open_source
from ..work.progress import Progress
from ..work.threads import in_parallel
from .views import MAX_VIEWS, OtherView, Spot, spots_of, view_at

WHOLE_PIXELS = 52_000_000  # Drone photos are shown whole.
WINDOW_PX = 4096

_Search = tuple[Spot, Sighting, Spot | None, Flight]  # As `view_at` takes them.


def show_source(
    *,
    survey: Path,
    source: str,
    flight: str | None,
    x: float,
    y: float,
    folder: Path | None,
    out: Path,
    progress: Progress,
) -> WindowResult:
    """Write an image as the detector saw it or, if it is very large, the part round the pixel `x`, `y`."""
    with reading(survey) as file:
        image = file.image(source, flight)
        flown = file.flight(image.flight)
    picture = open_source(flown, image, folder)
    width, height = picture.size
    is_whole = width * height <= WHOLE_PIXELS and max(width, height) <= 3 * WINDOW_PX
    left, top, right, bottom = (0, 0, width, height) if is_whole else window_round(picture, x, y, WINDOW_PX)
    with beside(out) as draft:
        Image.fromarray(picture.read(left, top, right, bottom)).save(draft, quality=95, subsampling=0)
        put_in_place(draft, out)
    summary = tr(
        "Cut columns {left} to {right} and rows {top} to {bottom}.", left=left, right=right, top=top, bottom=bottom
    )
    return WindowResult([summary], left=left, top=top, width=width, height=height)


def show_views(*, survey: Path, contact: str, folder: Path | None, out: Path, progress: Progress) -> Result:
    """Write, as JSON, a crop of the contact's spot from each image that shows it and has no box on it."""
    with reading(survey) as file:
        searches = _searches(file, file.contact(contact, crops=True))[:MAX_VIEWS]

    def look(search: _Search) -> OtherView | None:
        with suppress(InputError):
            return view_at(*search, folder)
        return None

    views = list(filter(None, in_parallel(look, searches, progress, tr("Cutting the other views"))))
    if searches and not views:
        view_at(*searches[0], folder)  # It says why.
    names = ("flight", "source", "x_px", "y_px", "w_px", "h_px", "kind", "gsd_cm")
    rows = [
        {name: getattr(view.sighting, name) for name in names}
        | {"crop": base64.b64encode(view.sighting.crop or b"").decode(), "is_matched": view.is_matched}
        for view in views
    ]
    write_whole(out, json.dumps(rows))
    return Result([tr("Cut {views:# other view|# other views} of {contact}.", views=len(rows), contact=contact)])


def _searches(survey: SurveyFile, contact: Contact) -> list[_Search]:
    """Each flight is searched from its own best sighting, as only its images share that one's GPS shift."""
    best_in_flight = {seen.flight: seen for seen in reversed(contact.sightings) if seen.position}
    boxed_in = {(seen.flight, seen.source) for seen in contact.sightings}
    searches = []
    for name, known in best_in_flight.items():
        spots = spots_of(survey, name, known.position) if known.position else []
        own = next((spot for spot in spots if spot.image.source == known.source), None)
        unboxed = [spot for spot in spots if (name, spot.image.source) not in boxed_in]
        searches += [(spot, known, own, survey.flight(name)) for spot in unboxed]
    return searches
