"""The score-holograms job."""

from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import report
from ..files.geopackage import record_of
from ..language import tr
from ..results.holograms import BenchmarkResult, BenchmarkScores
from ..work.progress import Progress
from .benchmark import PAPER, Truth, guess_from, scores_of, truths_of
from .dataset import FusedSet
from .predictions import read_predictions

TITLES = {
    "mine": tr("Mine or not"),
    "auc": "ROC-AUC",
    "kind": tr("Mine, clutter, pottery"),
    "object": tr("Which object"),
    "box_iou": tr("Box IoU"),
    "box_ap50": tr("Box AP50"),
    "mask_iou": tr("Mask IoU"),
    "mask_ap50": tr("Mask AP50"),
}
GUESSED_FROM = 3000  # Training samples, evenly spread. More would not change the guess.


def _shortcuts(samples: FusedSet, split: str) -> list[str]:
    """The ways to score well here that would not work in the field."""
    parameters = samples.info["parameters"]
    shortcuts = []
    if split != "strict":
        shortcuts.append(
            tr("Training and test share their soils, so a model can score by memory. Report 'strict' too.")
        )
    if not parameters.get("randomise"):
        shortcuts.append(tr("The set was made without --randomise, so a scan's gain can give its object away."))
    if not parameters.get("move"):
        shortcuts.append(tr("The set was made without --move, so every object lies at one place, in one room's echo."))
    return shortcuts


def _by_object(truths: list[Truth]) -> dict[str, list[Truth]]:
    groups: dict[str, list[Truth]] = {}
    for truth in truths:
        if truth.label and truth.label.object:
            groups.setdefault(truth.label.object, []).append(truth)
    return groups


def _summary(
    split: str, samples: int, objects: list[str], scores: BenchmarkScores, guess: BenchmarkScores
) -> list[str]:
    lines = [
        tr(
            "Split '{split}': {samples:# test sample|# test samples} of {objects:# object|# objects} ({names}).",
            split=split,
            samples=samples,
            objects=len(objects),
            names=", ".join(objects),
        )
    ]
    for name, value in asdict(scores).items():
        if value is not None:
            lines.append(
                "  "
                + tr(
                    "{measure}: {value:.3f}. Guessing scores {guess:.3f}.",
                    measure=TITLES[name],
                    value=value,
                    guess=getattr(guess, name),
                )
            )
    return lines


def _page(result: BenchmarkResult, record: dict[str, Any]) -> str:
    def table(first: str, rows: dict[str, BenchmarkScores]) -> str:
        cells = [
            [name, *("" if each is None else f"{each:.3f}" for each in astuple(row))] for name, row in rows.items()
        ]
        return report.table([first, *TITLES.values()], cells)

    parts = [
        report.paragraph(result.summary[0], "verdict"),
        *(report.paragraph(warning, "verdict alarm") for warning in result.warnings),
        table(tr("Model"), {tr("These predictions"): result.scores, tr("Guessing"): result.guessing}),
        report.paragraph(
            tr("Classes are scored by accuracy, which equals micro-F1. Guessing never looks at a scan."), "note"
        ),
        report.heading(tr("By object")),
        report.paragraph(
            tr("Samples of one object are much alike. The spread between objects shows how sure a figure is.")
        ),
        table(tr("Object"), result.by_object),
    ]
    published = [[name, f"{tasks[result.split] / 100:.3f}"] for name, tasks in PAPER.items() if result.split in tasks]
    if published:
        parts += [
            report.heading(tr("As published")),
            report.paragraph(
                tr("By Vivoli, Capineri and Bertini, on their own draw of this split and with more scans.")
            ),
            report.table([tr("Model"), TITLES[result.split]], published),
        ]
    return report.page(tr("Hologram benchmark"), [*parts, report.paragraph(report.made_by(record), "note")])


def score_holograms(
    *, data: Path, predictions: Path, split: str, out: Path | None, progress: Progress
) -> BenchmarkResult:
    """Score predictions on the test part of a split, beside what guessing scores."""
    record = record_of("score-holograms", locals())
    samples = FusedSet(data)
    answers = read_predictions(predictions, samples)
    progress.update(0.3, tr("Scoring"))
    training, test = samples.split(split)
    truths = truths_of(test)
    known = truths_of(training[index] for index in range(0, len(training), 1 + len(training) // GUESSED_FROM))
    objects = _by_object(truths)
    if not objects or not _by_object(known):
        raise InputError(
            tr("The split '{split}' of this set lacks objects to train or to test on. Fuse more scans.", split=split)
        )
    tested = answers.keys() & set(test.ids)
    if not tested:
        raise InputError(
            tr(
                "{predictions} has no prediction for a test sample of the split '{split}'.",
                predictions=predictions.name,
                split=split,
            )
        )

    name_objects = split == "object"  # The other splits test objects that a model has never seen.
    scores = scores_of(truths, answers, name_objects)
    guessing = scores_of(truths, dict.fromkeys(test.ids, (guess_from(known, truths),)), name_objects)
    holding = [truth.id for own in objects.values() for truth in own]
    missing = len(set(holding) - tested)
    warnings = []
    if missing:
        warnings.append(
            tr(
                "No prediction for {missing:,} of {samples:# test sample|# test samples}. They count as wrong.",
                missing=missing,
                samples=len(holding),
            )
        )
    if ignored := len(answers) - len(tested):
        warnings.append(
            tr("Not scored, as they are not in this split's test part: {samples:# sample|# samples}.", samples=ignored)
        )

    result = BenchmarkResult(
        summary=_summary(split, len(holding), list(objects), scores, guessing),
        warnings=warnings + _shortcuts(samples, split),
        split=split,
        samples=len(holding),
        missing=missing,
        scores=scores,
        guessing=guessing,
        by_object={name: scores_of(own, answers, name_objects) for name, own in objects.items()},
    )
    kept_edits = report.write_report(out, _page(result, record)) if out else []
    return replace(result, warnings=result.warnings + kept_edits)
