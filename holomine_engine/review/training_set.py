"""The export-training-set job: tiles round the contacts that a person decided on."""

import json
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from .. import __version__
from ..detection.datasets import MANIFEST, MANIFEST_FORMAT
from ..detection.labels import yolo_text
from ..errors import InputError
from ..files.disk import folder_beside
from ..files.images import GREY, Picture, to_jpeg
from ..results import LooseResult, Result
from ..survey.schema import status_of
from ..survey.sources import open_source
from ..survey.store import Saved, read_survey
from ..survey.tables import Row
from ..work.progress import Progress, count
from ..work.threads import in_parallel
from .windows import window_round

TILE_LENGTHS = 10  # Training crops reach this many object lengths across.
MIN_TILE_PX = 160
MARGIN_M = 0.5  # How far two images of one survey may disagree on a position.


@dataclass(frozen=True)
class _Tile:
    name: str
    jpeg: bytes
    labels: str
    status: str
    gsd_cm: float | None


def _corners(rows: list[Row]) -> np.ndarray:
    boxes = np.array([[row[name] for name in ("x_px", "y_px", "w_px", "h_px")] for row in rows]).reshape(-1, 4)
    return np.c_[boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]


class _Cutter:
    def __init__(self, saved: Saved) -> None:
        self._contacts = {
            row["contact_id"]: row | {"status": status_of(row["status"])} for row in saved.stored.contacts.rows
        }
        self.classes = sorted(
            {row["class"] or "object" for row in self._contacts.values() if row["status"] == "confirmed"}
        )
        self.by_source: dict[str, list[Row]] = defaultdict(list)
        for row in saved.stored.sightings.rows:
            if (contact := self._contacts.get(row["contact_id"])) and row["x_px"] is not None:
                self.by_source[row["source"]].append(
                    row | {"status": contact["status"], "class": contact["class"] or "object"}
                )
        self._possible = [row for row in self._contacts.values() if row["status"] != "rejected" and row["geometry"]]
        self._index = shapely.STRtree([row["geometry"] for row in self._possible])

    def _hides_an_object(self, row: Row, side_px: float, boxed: set[str]) -> bool:
        """Whether the tile may show a possible object that was seen only in other images, and so has no box here."""
        if not (row["geometry"] and row.get("gsd_cm")):
            return False
        near = self._index.query(row["geometry"], "dwithin", side_px * row["gsd_cm"] / 100 / 2**0.5 + MARGIN_M)
        return any(self._possible[index]["contact_id"] not in boxed for index in near)

    def cut(self, source: str, picture: Picture) -> list[_Tile | None]:
        """A tile for each decided sighting, or None where one cannot be labelled truly."""
        rows = self.by_source[source]
        corners, statuses = _corners(rows), np.array([row["status"] for row in rows])
        boxed = {row["contact_id"] for row in rows}
        tiles: list[_Tile | None] = []
        for row in (row for row in rows if row["status"] in ("confirmed", "rejected")):
            side_px = max(TILE_LENGTHS * max(row["w_px"], row["h_px"]), MIN_TILE_PX)
            if self._hides_an_object(row, side_px, boxed):
                tiles.append(None)
                continue
            window = window_round(picture, row["x_px"], row["y_px"], side_px)
            pixels = picture.read(*window).copy()
            inside = (corners - window[:2] * 2).clip(0, pixels.shape[1::-1] * 2)
            shown = (inside[:, 2:] > inside[:, :2]).all(axis=1)
            labelled = shown & (statuses == "confirmed")
            # What nobody decided on is neither object nor ground, so it is painted out.
            painted = np.zeros(pixels.shape[:2], bool)
            for which, value in ((shown & np.isin(statuses, ("unsure", "unreviewed")), True), (labelled, False)):
                for left, top, right, bottom in inside[which].round().astype(int):
                    painted[top:bottom, left:right] = value
            pixels[painted] = GREY
            kinds = [self.classes.index(rows[index]["class"]) for index in np.flatnonzero(labelled)]
            labels = yolo_text(inside[labelled], kinds, pixels.shape[1], pixels.shape[0])
            tiles.append(_Tile(f"{row['fid']:06}", to_jpeg(pixels, 96), labels, row["status"], row.get("gsd_cm")))
        return tiles


def export_training_set(*, survey: Path, folder: Path | None, out: Path, progress: Progress) -> Result:
    saved = read_survey(survey)
    cutter, site = _Cutter(saved), out / f"{survey.stem}-{saved.stored.prefix}"
    if site.exists() and not (site / MANIFEST).is_file():
        raise InputError(f"{site} exists, and was not written by HoloMine. Choose another folder.")
    listed = {row["source"] for row in saved.coverage.rows}
    decided = {
        source: number
        for source, rows in cutter.by_source.items()
        if (number := sum(row["status"] in ("confirmed", "rejected") for row in rows))
    }
    sources = [source for source in decided if source in listed]
    if not sources:
        raise InputError(f"No contact in {survey.name} is confirmed or rejected yet. Review it first.")

    def cut(source: str) -> list[_Tile | None]:
        return cutter.cut(source, open_source(survey, saved.run, source, folder))

    tally: Counter[str | None] = Counter()
    facts = {}
    with folder_beside(site) as draft:
        for name in ("images", "labels"):
            (draft / name).mkdir()
        for tile in (tile for tiles in in_parallel(cut, sources, progress, "Cutting tiles") for tile in tiles):
            tally[tile.status if tile else None] += 1
            if tile:
                (draft / "images" / f"{tile.name}.jpg").write_bytes(tile.jpeg)
                (draft / "labels" / f"{tile.name}.txt").write_text(tile.labels, encoding="utf-8")
                facts[f"{tile.name}.jpg"] = {"gsd_cm": tile.gsd_cm}
        (draft / "classes.txt").write_text("".join(f"{name}\n" for name in cutter.classes), encoding="utf-8")
        made = {"format": MANIFEST_FORMAT, "version": __version__, "parameters": {"survey": survey.name}}
        manifest = {**made, "model_hash": saved.run["model_hash"], "images": facts}
        if saved.run["job"] == "detect-sonar":
            manifest["sensor"] = "sonar"
        (draft / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
        if site.exists():
            shutil.rmtree(site)
        draft.rename(site)

    summary = [
        f"Wrote {count(tally['confirmed'], 'tile')} of confirmed objects and "
        f"{count(tally['rejected'], 'hard negative')} to {site.name}."
    ]
    if tally[None]:
        summary.append(f"Left out {count(tally[None], 'tile')} that may show a contact without a box in that image.")
    if gone := sum(number for source, number in decided.items() if source not in listed):
        summary.append(f"Left out {count(gone, 'sighting')} in images that the latest run did not include.")
    return LooseResult(summary, figures={"objects": tally["confirmed"], "negatives": tally["rejected"]})
