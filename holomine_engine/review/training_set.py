"""The export-training-set job: tiles round the contacts that a person decided on."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from .. import __version__
from ..detection.datasets import MANIFEST, MANIFEST_FORMAT
from ..errors import InputError
from ..files.disk import folder_beside, walk
from ..files.folders import exchange
from ..files.own_files import not_ours, note_written
from ..language import tr
from ..results.survey import TrainingSetResult
from ..survey.opening import reading
from ..survey.places import with_moves_noticed
from ..survey.records import Coverage, Flight
from ..survey.sources import open_source
from ..survey.task import coverage_of
from ..work.progress import Progress
from ..work.threads import in_parallel
from .tiles import Lesson, Tile, TileCutter

# Photos need no name in a manifest. Holograms are trained on in another way.
_SENSORS = {"detect-sonar": "sonar", "classify-holograms": "holograms"}


def export_training_set(*, survey: Path, folder: Path | None, out: Path, progress: Progress) -> TrainingSetResult:
    """Write the survey as one site of a data set, or as one for each of its sensors."""
    with reading(survey) as file:
        cutter = TileCutter(with_moves_noticed(file.contacts(), file.epsg))
        flights = {flight.name: flight for flight in file.flights()}
        images = {(each.flight, each.source): each for each in reversed(coverage_of(file, anchors=True))}
        # A survey that has been renamed replaces the site that it made before.
        name = next((site.name for site in out.glob(f"*-{file.prefix}")), f"{survey.stem}-{file.prefix}")
    by_sensor = defaultdict(list)
    for key in (key for key in cutter.decided if key in images):
        by_sensor[_SENSORS.get(flights[key[0]].job, "")].append(images[key])
    if cutter.decided and not by_sensor:
        raise InputError(
            tr(
                "The contacts that were decided on in {survey} are in images that it no longer lists.",
                survey=survey.name,
            )
        )
    if not by_sensor:
        raise InputError(
            tr("No contact in {survey} is confirmed or rejected yet. Review it first.", survey=survey.name)
        )
    sites = {sensor: out / (f"{name}-{sensor}" if sensor and len(by_sensor) > 1 else name) for sensor in by_sensor}
    for site in sites.values():
        _check_replaceable(site)

    def cut(image: Coverage) -> list[Tile | None]:
        return cutter.cut(image, open_source(flights[image.flight], image, folder))

    tally: Counter[Lesson | None] = Counter()
    for sensor, own in by_sensor.items():
        tiles = (tile for tiles in in_parallel(cut, own, progress, tr("Cutting tiles")) for tile in tiles)
        manifest = _manifest(survey, sensor, flights[own[-1].flight])
        tally += _write_site(sites[sensor], tiles, cutter.classes, manifest)
    objects = tally[Lesson.OBJECT]
    negatives = tally[Lesson.GROUND]
    summary = [
        tr(
            "Wrote {tiles:# tile|# tiles} of confirmed objects and {negatives:# hard negative|# hard negatives} to "
            "{sites}.",
            tiles=objects,
            negatives=negatives,
            sites=", ".join(site.name for site in sites.values()),
        )
    ]
    if tally[None]:
        summary.append(
            tr(
                "Left out {tiles:# tile|# tiles} that may show a contact without a box in that image.",
                tiles=tally[None],
            )
        )
    if gone := sum(number for key, number in cutter.decided.items() if key not in images):
        summary.append(
            tr("Left out {sightings:# sighting|# sightings} in images that the survey no longer lists.", sightings=gone)
        )
    return TrainingSetResult(summary, objects=objects, negatives=negatives)


def _names_in(site: Path) -> list[str]:
    return [path.relative_to(site).as_posix() for path in walk(site)]


def _check_replaceable(site: Path) -> None:
    if site.exists() and (changed := not_ours(site, _names_in(site))):
        raise InputError(
            tr(
                "{site} holds files that may have been changed or added by hand, such as {changed}, and would be "
                "lost. Choose another folder, or delete that one.",
                site=site,
                changed=changed[0],
            )
        )


def _manifest(survey: Path, sensor: str, flight: Flight) -> dict:
    manifest = {"format": MANIFEST_FORMAT, "version": __version__, "parameters": {"survey": survey.name}}
    return manifest | {"model_hash": flight.model_hash} | ({"sensor": sensor} if sensor else {})


def _write_site(site: Path, tiles: Iterable[Tile | None], classes: list[str], manifest: dict) -> Counter[Lesson | None]:
    """Returns the number of tiles that teach each lesson; and under None, of those that were left out."""
    tally: Counter[Lesson | None] = Counter()
    scales = {}
    with folder_beside(site) as draft:
        for name in ("images", "labels"):
            (draft / name).mkdir()
        for tile in tiles:
            tally[tile.lesson if tile else None] += 1
            if tile:
                (draft / "images" / f"{tile.name}.jpg").write_bytes(tile.jpeg)
                (draft / "labels" / f"{tile.name}.txt").write_text(tile.labels, encoding="utf-8")
                scales[f"{tile.name}.jpg"] = {"gsd_cm": tile.gsd_cm}
        (draft / "classes.txt").write_text("".join(f"{name}\n" for name in classes), encoding="utf-8")
        (draft / MANIFEST).write_text(json.dumps(manifest | {"images": scales}), encoding="utf-8")
        note_written(draft, dict.fromkeys(_names_in(draft), ""))
        site.mkdir(exist_ok=True)
        exchange(draft, site)
    return tally
