"""Recall and false sightings on sites that played no part in making the photo model.

    python benchmarks/held_out.py DATA [MODEL.onnx]

Real mines are the PFM-1s of one date. False sightings are counted on two sites that have no ordnance, before and
after the site is learnt.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from holomine_engine.detection.boxes import Boxes, join
from holomine_engine.detection.datasets import Sample, read_dataset
from holomine_engine.detection.evaluation.matching import run_on
from holomine_engine.detection.evaluation.metrics import Tally
from holomine_engine.detection.model import Detector
from holomine_engine.detection.site import learn_site, score_to_keep
from holomine_engine.files import images
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.work.progress import Progress

THRESHOLDS = (0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
TILE_GSD_CM = 0.273
EMPTY_SITES_GSD_CM = {"drone-potato-field": 0.3, "kite-dunes": 0.41}


def tiles_of(date: Path) -> list[Sample]:
    """The labelled tiles of one date, with their scale."""
    samples = read_dataset(date, ["KSF-1", "PFM-1"], Progress()).samples
    return [replace(sample, gsd_cm=TILE_GSD_CM) for sample in samples]


def hectares(samples: list[Sample]) -> float:
    """The ground that the images show."""
    return float(sum(np.prod(sample.size) * (sample.gsd_cm or 0) ** 2 for sample in samples) / 1e8)


def candidates_on(detector: Detector, site: Path, gsd_cm: float, min_score: float) -> tuple[list[Boxes], float]:
    """What is found in each photo of a site with no labels, before the site is learnt, and the hectares shown."""
    found = []
    samples = []
    for path in sorted(site.glob("*.jpg")):
        picture = images.read_rgb(path)
        samples.append(Sample(path, path.name, site.name, picture.shape[1::-1], np.empty((0, 4)), [], gsd_cm))
        found.append(PHOTOS.find(detector, picture, samples[-1], score_to_keep(detector.card, min_score)))
    return found, hectares(samples)


def main(data: Path, model: Path | None = None) -> None:
    detector = PHOTOS.detector(model)
    thresholds = sorted({detector.card.threshold, *THRESHOLDS})
    tiles = tiles_of(data / "pfm1" / "2020-03-16")
    tally = Tally(run_on(PHOTOS, detector, tiles, Progress()))
    print(f"2020-03-16, {tally.objects} mines on {hectares(tiles):.3f} ha")
    for threshold in thresholds:
        print("  from {}: {} found, {} false sightings".format(threshold, *tally.counts(threshold)))
    for name, gsd_cm in EMPTY_SITES_GSD_CM.items():
        found, area = candidates_on(detector, data / "ground-sites" / name, gsd_cm, thresholds[0])
        scores = [join(boxes).scores for boxes in (found, learn_site(detector.card, found))]
        print(f"{name}, {area:.3f} ha")
        for threshold in thresholds:
            before, after = ((each >= threshold).sum() for each in scores)
            print(f"  from {threshold}: {after} false, {after / area:.0f} a hectare; unlearnt, {before / area:.0f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
