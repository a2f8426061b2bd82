"""The classify-holograms job."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path

import numpy as np
import shapely

from ..detection.boxes import Boxes
from ..detection.sightings import crops_of
from ..errors import InputError
from ..language import tr
from ..results.survey import SurveyResult
from ..survey.finish import finish
from ..survey.observations import Batch, Observations, Run
from ..survey.records import DRAWS, Contact, Coverage, Fix, Sighting, Status
from ..survey.schema import REAL, TEXT, WHOLE
from ..survey.store import check_destination
from ..survey.worth import UNDECIDED
from ..work.progress import Progress
from .calibration import DepthCalibration, folder_calibration
from .depth import Echo, sound
from .focus_holograms import depth_of
from .footprints import skipped_in, zone_of
from .model import Card, Classifier
from .picture import focused_picture
from .record import SPACING_M
from .scans import Scan, list_scans, read_scan
from .verdict import MINE, Judgement, Verdict, judge, verdict_on

ECHO_PX = 20  # The side of the box round a distinct echo: the size of a common mine.
PATCH_M = 1.0  # Scans farther apart stay two contacts: a duplicate is safer than two mines marked as one.
UNKNOWN_ERROR_M = 5.0  # For a raster that another program placed.
FIELDS = {
    "worth": TEXT,
    "auc": REAL,
    "object": TEXT,
    "p_object": REAL,
    "p_mine": REAL,
    "headings": WHOLE,
    "echo_cm": REAL,  # Not depth_cm: that is what a field team measures.
    "resol_cm": REAL,
    "error_cm": REAL,
}


@dataclass(frozen=True)
class _Examined:
    """One scan, with all that was found in it."""

    source: str
    scan: Scan
    judgement: Judgement
    echo: Echo
    box: Boxes
    crop: bytes

    @property
    def error_m(self) -> float:
        return self.scan.record.error_m or UNKNOWN_ERROR_M

    @property
    def remark(self) -> str:
        if self.judgement.is_learnt:
            return tr("Not judged: the model learnt from this scan.")
        return tr("Not judged: {unlike}.", unlike=self.judgement.unlike) if self.judgement.unlike else ""


def _box(scan: Scan, echo: Echo, judgement: Judgement) -> Boxes:
    """Focusing places a distinct echo far better than the locator can. With neither, it is the whole scan."""
    if echo.is_distinct:
        centre = np.array([echo.x_m, echo.y_m]) / SPACING_M + 0.5
        corners = np.r_[centre - ECHO_PX / 2, centre + ECHO_PX / 2]
    elif judgement.box is not None:
        corners = np.r_[judgement.box[:2], judgement.box[:2] + judgement.box[2:]]
    else:
        corners = np.r_[0, 0, scan.size]
    return Boxes(corners[None].astype(float), np.ones(1), np.zeros(1, int)).clipped(*scan.size)


def _examine(
    source: str, scan: Scan, classifier: Classifier, permittivity: float, calibration: DepthCalibration | None
) -> _Examined:
    sounding = sound(scan.values, scan.record.frequency_ghz, permittivity, calibration)
    judgement = judge(scan, Path(source).stem, classifier)
    box = _box(scan, sounding.echo, judgement)
    return _Examined(source, scan, judgement, sounding.echo, box, crops_of(focused_picture(sounding), box)[0])


def _examine_folder(
    folder: Path, paths: list[Path], classifier: Classifier, permittivity: float, progress: Progress
) -> tuple[list[_Examined], dict[str, str]]:
    """The scans that can be read, and why each of the others cannot, by its source."""
    calibrations = {parent: folder_calibration(parent) for parent in sorted({path.parent for path in paths})}
    examined = []
    unread = {}
    for done, path in enumerate(paths):
        progress.update(done / len(paths), tr("Classifying scans: {done} of {paths}", done=done, paths=len(paths)))
        source = path.relative_to(folder).as_posix()
        try:
            examined.append(_examine(source, read_scan(path), classifier, permittivity, calibrations[path.parent]))
        except InputError as error:
            unread[source] = str(error)
    if not examined:
        raise InputError(
            tr("No scan in {folder} can be read. {unread}", folder=folder, unread=next(iter(unread.values())))
        )
    for parent in calibrations:
        unread |= {(parent / name).relative_to(folder).as_posix(): why for name, why in skipped_in(parent).items()}
    return examined, unread


def _patches(examined: list[_Examined], epsg: int) -> list[list[_Examined]]:
    """The scans of each patch. Imports of other days may reuse its name, so they must lie together too."""
    named: dict[object, list[list[_Examined]]] = defaultdict(list)
    for each in examined:
        scan = each.scan
        name = (scan.record.patch, Path(each.source).parent, bool(scan.crs)) if scan.record.patch else each.source
        for group in named[name]:
            if not scan.crs or scan.footprint(epsg).distance(group[0].scan.footprint(epsg)) <= PATCH_M:
                group.append(each)
                break
        else:
            named[name].append([each])
    return [group for groups in named.values() for group in groups]


def _sighting(each: _Examined, verdict: Verdict, epsg: int) -> Sighting:
    depth = depth_of(each.source, each.echo)
    details = asdict(verdict) | {
        "worth": verdict.worth.value,
        "echo_cm": depth.depth_cm,
        "resol_cm": depth.resol_cm,
        "error_cm": depth.error_cm,
    }
    x, y = each.box.centres[0].tolist()
    width, height = each.box.sizes[0].tolist()
    fix = Fix(each.scan.on_map((x, y), epsg), np.zeros((DRAWS, 2)), each.error_m) if each.scan.crs else None
    return Sighting(each.source, x, y, width, height, verdict.kind, verdict.p_mine, each.crop, fix, details)


def _contact(patch: list[_Examined], card: Card, epsg: int) -> Contact:
    verdict = verdict_on([each.judgement for each in patch], card)
    sightings = [_sighting(each, verdict, epsg) for each in patch]
    positions = [sighting.fix.position for sighting in sightings if sighting.fix]
    if not positions:
        return Contact(sightings, verdict.p_mine, len(patch))
    position = np.mean(positions, axis=0)
    # In soil the locator is little better than a guess, so the circle takes in all the ground that was scanned.
    reaches_m = [
        each.error_m + shapely.hausdorff_distance(shapely.Point(position), each.scan.footprint(epsg))
        for each in patch
        if each.scan.crs
    ]
    return Contact(sightings, verdict.p_mine, len(patch), position, float(max(reaches_m)))


def _coverage(each: _Examined, epsg: int) -> Coverage:
    scan = each.scan
    gsd_cm = 100 * SPACING_M
    if not scan.crs:
        reason = tr("It was imported without a position. {remark}", remark=each.remark).strip()
        return Coverage(each.source, Status.NO_POSITION, reason, gsd_cm)
    pixels = scan.size * np.array(list(product((0, 0.5, 1), repeat=2)))
    anchors = np.c_[pixels, scan.on_map(pixels, epsg)]
    return Coverage(each.source, Status.IMAGED, each.remark, gsd_cm, scan.footprint(epsg), {}, anchors, each.error_m)


def _notes(examined: list[_Examined], contacts: list[Contact], card: Card) -> list[str]:
    kinds = Counter(contact.sightings[0].kind for contact in contacts)
    notes = [
        tr(
            "{mines} called a mine and {undecided} undecided. No result rules out a mine.",
            mines=kinds[MINE],
            undecided=kinds[UNDECIDED],
        ),
        tr(
            "On objects that it had not seen, anywhere in a scan of unseen soil, the model's ROC-AUC is {auc:.2f} "
            "({low:.2f} to {high:.2f}).",
            auc=card.auc[0],
            low=card.auc[1],
            high=card.auc[2],
        ),
    ]
    if not card.beats_chance:
        notes.append(
            tr("That is no better than chance, so every verdict is 'undecided'. Do not rank contacts by p_mine.")
        )
    if learnt := [each.source for each in examined if each.judgement.is_learnt]:
        notes.append(
            tr(
                "Not judged, as the model learnt from them: {scans:# scan|# scans}, such as {learnt}.",
                scans=len(learnt),
                learnt=learnt[0],
            )
        )
    if unlike := [each for each in examined if each.judgement.unlike]:
        notes.append(
            tr(
                "{scans:# scan|# scans} unlike the model's, such as {source}. {remark}",
                scans=len(unlike),
                source=unlike[0].source,
                remark=unlike[0].remark,
            )
        )
    return notes


def classify_holograms(
    *, scans: Path, model: Path | None, permittivity: float, out: Path, batch: Batch, progress: Progress
) -> SurveyResult:
    """Write a sighting for every scan, and a contact with a verdict for every patch."""
    check_destination(out)
    classifier = Classifier(model)
    examined, unread = _examine_folder(scans, batch.files or list_scans(scans), classifier, permittivity, progress)

    epsg = zone_of(each.scan for each in examined)
    contacts = [_contact(patch, classifier.card, epsg) for patch in _patches(examined, epsg)]
    contacts.sort(key=lambda contact: -contact.certainty)
    coverage = [_coverage(each, epsg) for each in examined]
    coverage += [Coverage(source, Status.UNREADABLE, why) for source, why in unread.items()]

    sought = [{"class": MINE, "recall": None, "tested_on": "nothing"}]  # It has met no really buried object.
    parameters = {"model": classifier.name, "permittivity": permittivity, "sought": sought}
    run = Run("classify-holograms", scans, parameters, classifier.sha256, batch)
    notes = _notes(examined, contacts, classifier.card)
    return finish(Observations(epsg, contacts, coverage, run, detail_fields=FIELDS), out, "scan", notes)
