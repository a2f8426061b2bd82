"""What one round of review and retraining gains on a site that the model has not seen.

    python benchmarks/review_gain.py DATA/pfm1/2020-03-16 [MODEL.onnx]

The site's tiles come from two flights. One is searched, reviewed and learnt from, and the other is the test; then they
change places. The reviewer is a script that answers from the data's labels: it confirms, rejects and adds.
"""

import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from holomine_engine import open_survey
from holomine_engine.detection.datasets import Sample, read_dataset
from holomine_engine.detection.evaluation.matching import on_edge, run_on, truth_of
from holomine_engine.detection.evaluation.metrics import Tally
from holomine_engine.detection.model import Detector
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.work.progress import Progress

GSD_CM = 0.273
REVIEW_SCORE = 0.1  # Lower than the model's own, which gives more to learn from.
STEPS = 300


def review(survey: Path, samples: list[Sample]) -> None:
    contacts = open_survey(survey).contacts()
    verdicts = {}
    for sample in samples:
        mines = truth_of(sample, ["PFM-1"])[0]
        whole, found = ~on_edge(mines, sample.size), np.zeros(len(mines), bool)
        boxes = [(each, seen) for each in contacts for seen in each.sightings if seen.source == sample.path.name]
        for contact, seen in boxes:
            inside = (abs(mines.centres - (seen.x_px, seen.y_px)) <= mines.sizes / 2).all(axis=1)
            verdicts[contact.contact_id] = (
                "confirmed" if (inside & whole).any() else "unsure" if inside.any() else "rejected"
            )
            found |= inside
        for (x, y), (width, height) in zip(mines.centres[whole & ~found], mines.sizes[whole & ~found], strict=True):
            box = {"source": sample.path.name, "x": x, "y": y, "width": width, "height": height}
            run_job("add-contact", {"survey": survey, **box, "class_name": "PFM-1", "who": "script"})
    groups = defaultdict(Counter)
    for row in contacts:
        groups[row["lookalike"]][verdicts[row["contact_id"]] == "rejected"] += 1
    for contact_id, status in verdicts.items():
        open_survey(survey).decide(contact_id, status, "script")
    agreeing = sum(max(group.values()) for group in groups.values())
    print(
        f"  {dict(Counter(verdicts.values()))}; {agreeing} share the verdict of most of their group, in {len(groups)} "
        "groups"
    )


def main(site: Path, model: Path = PHOTOS.shipped) -> None:
    samples = [replace(sample, gsd_cm=GSD_CM) for sample in read_dataset(site, ["KSF-1", "PFM-1"], Progress()).samples]
    outcomes, counts = defaultdict(list), defaultdict(lambda: np.zeros(2, int))
    for flight in sorted({sample.path.name[:3] for sample in samples}):
        own, other = (
            [sample for sample in samples if sample.path.name.startswith(flight) is side] for side in (True, False)
        )
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "photos").mkdir()
            for sample in own:
                shutil.copy(sample.path, folder / "photos")
            search = {"folder": folder / "photos", "model": model, "gsd": GSD_CM, "min_score": REVIEW_SCORE}
            run_job("detect-photos", {**search, "out": folder / "s.gpkg"})
            print(f"Reviewing {flight}", flush=True)
            review(folder / "s.gpkg", own)
            print(" ", run_job("export-training-set", {"survey": folder / "s.gpkg", "out": folder / "set"}).summary[0])
            run_job(
                "train-detector", {"data": folder / "set", "weights": model, "steps": STEPS, "out": folder / "new.onnx"}
            )
            for title, detector in (("before", Detector(model)), ("after", Detector(folder / "new.onnx"))):
                outcomes[title] += (tested := run_on(PHOTOS, detector, other, Progress()))
                counts[title] += Tally(tested).counts(detector.card.threshold)
    for title, tested in outcomes.items():
        tally, (hits, false) = Tally(tested), counts[title]
        print(
            f"{title}: {hits} of {tally.objects} mines and {false} false alarms at the model's threshold; "
            f"recall {tally.recall_at(0.85):.2f} at precision 0.85; mAP50 {tally.figures(0.3)['map50']:.2f}"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
