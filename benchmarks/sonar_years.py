"""PD on the year that each model did not see, pooled at one threshold, and on simulated kinds that none saw.

    python benchmarks/sonar_years.py DATA/sonar WORK

WORK is the folder of tools/rebuild_sonar_model.sh, which makes the models and the test set of new kinds.
"""

import argparse
from pathlib import Path

import numpy as np

from holomine_engine.detection.datasets import ANY_OBJECT, Sample, as_one_class, read_dataset
from holomine_engine.detection.evaluation.matching import run_on
from holomine_engine.detection.evaluation.metrics import Tally, binomial
from holomine_engine.sonar.sensor import SONAR
from holomine_engine.work.progress import Progress

RATES = (0.25, 0.5, 1, 2, 4)
MODELS = {"holomine": "without-{}.onnx", "yolo": "yolo-without-{}.onnx"}


def labelled(folder: Path) -> list[Sample]:
    return as_one_class(read_dataset(folder, None, Progress()).samples, ANY_OBJECT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=list(MODELS))
    arguments = parser.parse_args()
    real, new_kinds = labelled(arguments.data), labelled(arguments.work / "new-kinds")
    years = sorted({sample.site for sample in real})
    shipped = SONAR.detector().card.threshold
    for name in arguments.models:
        detectors = {year: SONAR.detector(arguments.work / MODELS[name].format(year)) for year in years}
        outcomes = {
            year: run_on(SONAR, detector, [sample for sample in real if sample.site == year], Progress())
            for year, detector in detectors.items()
        }
        pooled = Tally([outcome for own in outcomes.values() for outcome in own])
        for rate in RATES:
            share, score = pooled.within(rate * pooled.images)
            low, high = binomial(share * pooled.objects, pooled.objects)
            print(f"{name}: PD {share:.3f} ({low:.2f} to {high:.2f}) at {rate} false alarms an image, from {score:.3f}")
        threshold = pooled.within(pooled.images)[1]
        for year, own in outcomes.items():
            tally = Tally(own)
            print(f"  {year}, {tally.objects} objects: PD {tally.within(tally.images)[0]:.2f} at its own threshold")
            for score in (threshold, shipped):
                found, false = tally.counts(score)
                print(f"    From {score:.2f}: {found} found, with {false / tally.images:.2f} false alarms an image")
        # Each fold's model searches a third of the set.
        parts = zip(detectors.values(), (new_kinds[start :: len(years)] for start in range(len(years))), strict=True)
        tally = Tally([outcome for detector, part in parts for outcome in run_on(SONAR, detector, part, Progress())])
        km2 = sum(np.prod(sample.size) * sample.gsd_cm**2 for sample in new_kinds) / 1e10
        share, rate = tally.within(tally.images)[0], tally.images / km2
        print(f"  New kinds, {tally.objects}: PD {share:.2f} at one false alarm an image ({rate:,.0f} a km2)")


if __name__ == "__main__":
    main()
