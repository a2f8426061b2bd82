"""PD on the year that each model did not see, pooled at one threshold.

    python benchmarks/sonar_years.py DATA/sonar WORK [--write-into MODEL]

WORK is the folder of tools/rebuild_sonar_model.sh, which makes the models. --write-into stores the test in the card
of the model that was trained on all years, so that field packs can state it.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from holomine_engine.detection.card import TestedOn
from holomine_engine.detection.datasets import ANY_OBJECT, as_one_class, read_dataset
from holomine_engine.detection.evaluation.matching import Outcome, run_on
from holomine_engine.detection.evaluation.metrics import Tally, binomial
from holomine_engine.detection.evaluation.overlap import trained_on
from holomine_engine.sonar.sensor import SONAR
from holomine_engine.work.progress import Progress

RATES = (0.25, 0.5, 1, 2, 4)
VERDICT = "Out-of-sample: each year was searched by a like model that never saw it. This model has learnt them all."


def held_out_outcomes(data: Path, work: Path) -> dict[str, list[Outcome]]:
    samples = as_one_class(read_dataset(data, None, Progress()).samples, ANY_OBJECT)
    outcomes = {}
    for year in sorted({sample.site for sample in samples}):
        detector = SONAR.detector(work / f"without-{year}.onnx")
        outcomes[year] = run_on(SONAR, detector, [sample for sample in samples if sample.site == year], Progress())
        overlap = trained_on(detector.card, outcomes[year])
        if not overlap.out_of_sample:
            raise SystemExit(f"{detector.name}: {overlap.verdict}")
    return outcomes


def report(outcomes: dict[str, list[Outcome]], default: float) -> None:
    pooled = Tally([outcome for own in outcomes.values() for outcome in own])
    for rate in RATES:
        share, score = pooled.within(rate * pooled.images)
        low, high = binomial(share * pooled.objects, pooled.objects)
        print(f"PD {share:.3f} ({low:.2f} to {high:.2f}) at {rate} false alarms an image, from {score:.3f}")
    for year, own in outcomes.items():
        tally = Tally(own)
        share, own_score = tally.within(tally.images)
        print(f"{year}, {tally.objects} objects: PD {share:.2f} at one false alarm an image, from {own_score:.2f}")
        for score in (pooled.within(pooled.images)[1], default):
            found, false = tally.counts(score)
            print(f"  From {score:.2f}: {found} found, with {false / tally.images:.2f} false alarms an image")


def write_into(model: Path, outcomes: dict[str, list[Outcome]]) -> None:
    """The recall is that of the worst year, as a pack must not promise more than every year gave."""
    from holomine_engine.detection.training.model_file import with_card

    card = SONAR.detector(model).card
    pooled = Tally([outcome for own in outcomes.values() for outcome in own])
    years = {year: Tally(own) for year, own in outcomes.items()}
    recalls = {year: tally.figures(card.threshold)["recall"] for year, tally in years.items()}
    worst = min(recalls, key=recalls.__getitem__)
    held_out = {
        "sites": [worst],
        "images": years[worst].images,
        "objects": years[worst].objects,
        "verdict": VERDICT,
        **years[worst].figures(card.threshold),
        "site_recall": recalls,
        "pooled_pd": {rate: pooled.within(rate * pooled.images)[0] for rate in RATES},
    }
    model.write_bytes(
        with_card(model.read_bytes(), replace(card, held_out=held_out, tested_on=TestedOn.REAL, rendered_only=[]))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--write-into", type=Path)
    arguments = parser.parse_args()
    outcomes = held_out_outcomes(arguments.data, arguments.work)
    report(outcomes, SONAR.detector(arguments.write_into).card.threshold)
    if arguments.write_into:
        write_into(arguments.write_into, outcomes)


if __name__ == "__main__":
    main()
