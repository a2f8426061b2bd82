"""The classify-holograms job."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy.special import softmax

from ..detection.boxes import Boxes
from ..detection.sightings import crops_of
from ..errors import InputError
from ..results.survey import SurveyResult
from ..survey.finish import finish
from ..survey.records import DRAWS, Batch, Contact, Coverage, Fix, Observations, Run, Sighting, Status
from ..survey.schema import REAL, TEXT, WHOLE
from ..survey.store import check_destination
from ..work.progress import Progress, count
from .depth import Echo
from .focusing import relative
from .footprints import skipped_in, zone_of
from .library import HEADINGS, in_frame
from .model import Card, Classifier, by_object, located, mine_log_odds
from .picture import focused_picture
from .record import SPACING_M
from .scans import Scan, list_scans, read_scan

MINE_FROM = 0.8  # Below this chance the class is "undecided". There is no class for "no mine".
ECHO_PX = 20  # The side of the box round a distinct echo: the size of a common mine.
PATCH_M = 1.0  # Scans farther apart stay two contacts: a duplicate is safer than two mines marked as one.
UNKNOWN_ERROR_M = 5.0  # For a raster that another program placed.
FIELDS = {"object": TEXT, "p_object": REAL, "p_mine": REAL, "headings": WHOLE, "depth_cm": REAL, "resol_cm": REAL}


@dataclass(frozen=True)
class _View:
    source: str
    scan: Scan
    evidence: np.ndarray | None  # None where the scan is unlike the model's.
    remark: str
    box: Boxes
    crop: bytes
    echo: Echo


def _unlike(scan: Scan, card: Card) -> str:
    """How the scan differs from all that the model was trained on, if it does."""
    if abs(scan.record.frequency_ghz / card.frequency_ghz - 1) > 0.01:
        return f"the model is for {card.frequency_ghz:g} GHz"
    if in_frame(scan.values, tuple(card.shape)) is None:
        return "the model is for scans of {1:g} x {0:g} cm".format(*(100 * SPACING_M * side for side in card.shape))
    if not card.variation[0] <= relative(scan.values).std() <= card.variation[1]:
        return "its echoes are far weaker or stronger, beside its direct signal, than any that the model has seen"
    return ""


def _view(source: str, scan: Scan, classifier: Classifier, permittivity: float) -> _View:
    picture, echo = focused_picture(scan, permittivity)
    unlike, framed = _unlike(scan, classifier.card), in_frame(scan.values, tuple(classifier.card.shape))
    evidence, corners = None, np.r_[0, 0, scan.size]
    if framed is not None and not unlike:
        evidence, chances = classifier.run(framed)
        corners = located(chances)[1] + np.tile(scan.size - framed.shape[::-1], 2)
    if echo.is_distinct:  # Then focusing places it far better than the locator can.
        centre = np.array([echo.x_m, echo.y_m]) / SPACING_M + 0.5
        corners = np.r_[centre - ECHO_PX / 2, centre + ECHO_PX / 2]
    box = Boxes(corners[None].astype(float), np.ones(1), np.zeros(1, int)).clipped(*scan.size)
    return _View(source, scan, evidence, unlike and f"Not judged: {unlike}.", box, crops_of(picture, box)[0], echo)


def _verdict(views: list[_View], card: Card) -> dict[str, Any]:
    """Evidence adds up over headings. Scans at one heading show the same clutter, so they count once."""
    by_heading: dict[int, list[Any]] = defaultdict(list)
    for view in (view for view in views if view.evidence is not None):
        turn_deg = (view.scan.record.heading_deg or 0) - (views[0].scan.record.heading_deg or 0)
        by_heading[round(turn_deg / 90) % HEADINGS].append(view.evidence)
    if not by_heading:
        return {
            "object": None,
            "p_object": None,
            "p_mine": round(card.kinds.count("mine") / len(card.kinds), 4),
            "headings": 0,
        }
    evidence = by_object(np.sum([np.mean(each, axis=0) for each in by_heading.values()], axis=0))
    line = card.one_heading if len(by_heading) == 1 else card.more_headings
    return {
        "object": card.objects[evidence.argmax()],
        "p_object": round(float(softmax(evidence).max()), 3),
        "p_mine": round(float(line.chance(mine_log_odds(evidence, card.kinds))), 4),
        "headings": len(by_heading),
    }


def _error_m(scan: Scan) -> float:
    return scan.record.error_m or UNKNOWN_ERROR_M


def _patches(views: list[_View], epsg: int) -> list[list[_View]]:
    """Scans of one patch. Imports of other days may reuse its name, so they must lie together too."""
    named: dict[tuple[Any, ...], list[list[_View]]] = defaultdict(list)
    for view in views:
        scan, patch = view.scan, view.scan.record.patch
        groups = named[(patch, Path(view.source).parent, bool(scan.crs)) if patch else (view.source,)]
        for group in groups:
            if not scan.crs or scan.footprint(epsg).distance(group[0].scan.footprint(epsg)) <= PATCH_M:
                group.append(view)
                break
        else:
            groups.append([view])
    return [group for groups in named.values() for group in groups]


def _contact(views: list[_View], card: Card, epsg: int) -> Contact:
    verdict, sightings = _verdict(views, card), []
    kind = "mine" if card.beats_chance and verdict["headings"] and verdict["p_mine"] >= MINE_FROM else "undecided"
    for view in views:
        (centre,), (size,), echo = view.box.centres, view.box.sizes, view.echo
        fix = Fix(view.scan.on_map(centre, epsg), np.zeros((DRAWS, 2)), _error_m(view.scan)) if view.scan.crs else None
        depth = {"depth_cm": round(100 * echo.depth_m, 1), "resol_cm": round(100 * echo.resolution_m, 1)}
        details = verdict | (depth if echo.is_distinct else {})
        x, y, width, height = np.r_[centre, size].tolist()
        sightings.append(Sighting(view.source, x, y, width, height, kind, verdict["p_mine"], view.crop, fix, details))
    if not (positions := [sighting.fix.position for sighting in sightings if sighting.fix]):
        return Contact(sightings, verdict["p_mine"], len(views))
    # In soil the locator is little better than a guess, so the circle takes in all the ground that was scanned.
    position = np.mean(positions, axis=0)
    error_m = max(
        _error_m(view.scan) + np.hypot(*(shapely.get_coordinates(view.scan.footprint(epsg)) - position).T).max()
        for view in views
        if view.scan.crs
    )
    return Contact(sightings, verdict["p_mine"], len(views), position, float(error_m))


def _coverage(view: _View, epsg: int) -> Coverage:
    scan, gsd_cm = view.scan, 100 * SPACING_M
    if not scan.crs:
        return Coverage(
            view.source, Status.NO_POSITION, f"It was imported without a position. {view.remark}".strip(), gsd_cm
        )
    pixels = scan.size * np.array(list(product((0, 0.5, 1), repeat=2)))
    anchors = np.c_[pixels, scan.on_map(pixels, epsg)]
    return Coverage(view.source, Status.IMAGED, view.remark, gsd_cm, scan.footprint(epsg), {}, anchors, _error_m(scan))


def classify_holograms(
    *, scans: Path, model: Path | None, permittivity: float, out: Path, batch: Batch, progress: Progress
) -> SurveyResult:
    check_destination(out)
    classifier, paths = Classifier(model), batch.files or list_scans(scans)
    views, unread = [], {}
    for done, path in enumerate(paths):
        progress.update(done / len(paths), f"Classifying scans: {done} of {len(paths)}")
        source = path.relative_to(scans).as_posix()
        try:
            views.append(_view(source, read_scan(path), classifier, permittivity))
        except InputError as error:
            unread[source] = str(error)
    if not views:
        raise InputError(f"No scan in {scans} can be read. {next(iter(unread.values()))}")
    for folder in sorted({path.parent for path in paths}):
        unread |= {(folder / name).relative_to(scans).as_posix(): why for name, why in skipped_in(folder).items()}

    epsg, card = zone_of(view.scan for view in views), classifier.card
    contacts = [_contact(group, card, epsg) for group in _patches(views, epsg)]
    contacts.sort(key=lambda contact: -contact.certainty)
    coverage = [_coverage(view, epsg) for view in views]
    coverage += [Coverage(source, Status.UNREADABLE, why) for source, why in unread.items()]

    verdicts = Counter(contact.sightings[0].kind for contact in contacts)
    notes = [
        f"{verdicts['mine']} called a mine and {verdicts['undecided']} undecided. "
        "Undecided, or a low p_mine, does not rule out a mine."
    ]
    if not card.beats_chance:
        notes.append("The model did not beat chance on objects and soil that it had not seen, so it gives no verdict.")
    elif not card.beats_chance_anywhere:
        notes.append(
            "In tests the model beat chance only on objects that lay where those of its training did. "
            "Do not rank really buried objects by p_mine."
        )
    if unjudged := [view for view in views if view.remark]:
        notes.append(
            f"{count(len(unjudged), 'scan')} unlike the model's, such as {unjudged[0].source}. {unjudged[0].remark}"
        )
    run = Run(
        "classify-holograms", scans, {"model": classifier.name, "permittivity": permittivity}, classifier.sha256, batch
    )
    return finish(Observations(epsg, contacts, coverage, run, detail_fields=FIELDS), out, "scan", notes)
