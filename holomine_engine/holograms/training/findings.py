"""All that testing found, as figures and as a report."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ...files import report
from ...language import noted, tr
from ..benchmark import PAPER
from ..library import Library
from ..splits import tested_soil
from .scoring import Answers, Figure, Scorer
from .trials import AIR, MOVED, SHARED, STRICT

OURS = "HoloMine"
ALL_HEADINGS = noted("HoloMine, four headings")
LOOK_UP = noted("Soil look-up")
_COLUMNS = {
    "auc": tr("Mine or not: ROC-AUC"),
    "mine": tr("Mine or not"),
    "kind": tr("Mine, clutter, pottery"),
    "object": tr("Which object"),
    "auc_known": tr("ROC-AUC, objects known"),
}
_TESTS = {
    STRICT: (tr("Strict split: unseen soil"), tr("No model has seen these soil patches.")),
    MOVED: (
        tr("Strict split, objects moved"),
        tr(
            "The object lies anywhere in the scan, and the echo of the room that it was scanned in is taken out. This "
            "is the nearest of the tests to a really buried object."
        ),
    ),
    SHARED: (
        tr("The paper's kind of split: shared soil"),
        tr("The same models on the soil that they were trained on. Soil look-up shows what memory alone can score."),
    ),
    AIR: (tr("The ceiling: objects in air"), tr("Models trained and tested with no soil.")),
}


def spelt(key: str, figure: Figure) -> str:
    """The figure with its interval. Accuracies are in per cent."""
    low, high = figure.interval
    if key.startswith(("auc", "iou")):
        return tr("{value:.2f} ({low:.2f} to {high:.2f})", value=figure.value, low=low, high=high)
    return tr("{value:.1f} % ({low:.1f} to {high:.1f})", value=100 * figure.value, low=100 * low, high=100 * high)


@dataclass(frozen=True)
class Findings:
    """The held-out figures of one training run."""

    library: Library
    scorer: Scorer
    figures: dict[str, dict[str, dict[str, Figure]]]  # By test, model and column.
    moved: Answers  # HoloMine's, on unseen objects anywhere in unseen soil.
    locating: dict[str, list[Figure]]  # By test: IoU of the boxes, IoU of the masks, and distance in centimetres.

    @property
    def beats_chance(self) -> bool:
        """On mine or not, by its own interval, in the test that is nearest to the field."""
        return self.figures[MOVED][OURS]["auc"].interval[0] > 0.5

    @property
    def names_objects(self) -> bool:
        """Better than a guess, in the same test."""
        return self.figures[MOVED][OURS]["object"].interval[0] > self.scorer.majority()["object"]

    def headline(self) -> list[str]:
        """The two strict tests, what follows from them, and the lead over the best baseline."""
        ours = self.figures[STRICT][OURS]
        guess = 100 * self.scorer.majority()["object"]
        verdict = (
            tr("That beats chance.") if self.beats_chance else tr("That is chance, so every verdict is 'undecided'.")
        )
        naming = tr("Objects are named where that beats a guess.") if self.names_objects else tr("No object is named.")
        lines = [
            tr(
                "Strict split: ROC-AUC {auc} on mine or not. The object is named in {share} of scenes, where chance "
                "is {guess:.1f} %.",
                auc=spelt("auc", ours["auc"]),
                share=spelt("object", ours["object"]),
                guess=guess,
            ),
            tr(
                "With the objects moved and the room's echo taken out, as in the field: ROC-AUC {auc}. {verdict} "
                "{naming}",
                auc=spelt("auc", self.figures[MOVED][OURS]["auc"]),
                verdict=verdict,
                naming=naming,
            ),
        ]
        rivals = {name: each for name, each in self.figures[STRICT].items() if name in PAPER}
        for key in ("auc", "object") if rivals else ():
            _, best = max((each[key].value, name) for name, each in rivals.items())
            lead = spelt(key, ours[key] - rivals[best][key])
            lines.append(
                tr("{measure}, less the best baseline's ({best}): {lead}.", measure=_COLUMNS[key], best=best, lead=lead)
            )
        return lines

    def numbers(self) -> dict[str, Any]:
        """Each figure as its value and its interval, by test."""
        tests = {
            test: {name: {key: figure.numbers() for key, figure in each.items()} for name, each in models.items()}
            for test, models in self.figures.items()
        }
        return tests | {"locator": {test: [each.numbers() for each in own] for test, own in self.locating.items()}}

    def _test(self, test: str) -> list[str]:
        title, note = _TESTS[test]
        rows = [[tr(name), *(spelt(key, each[key]) for key in _COLUMNS)] for name, each in self.figures[test].items()]
        usual = self.scorer.majority()
        rows.append(
            [tr("Majority class"), *("0.50" if "auc" in key else f"{100 * usual[key]:.1f} %" for key in _COLUMNS)]
        )
        if test == SHARED:
            for name, tasks in PAPER.items():
                rows.append(
                    [
                        tr("{name}, as published", name=name),
                        *(f"{tasks[key]} %" if key in tasks else "" for key in _COLUMNS),
                    ]
                )
        return [report.heading(title), report.paragraph(note), report.table([tr("Model"), *_COLUMNS.values()], rows)]

    def _by_object(self) -> str:
        shown = [(STRICT, "auc"), (STRICT, "object"), (SHARED, "object"), (AIR, "auc"), (AIR, "object")]
        rows = [
            [item.name, item.kind, int((self.library.item == index).sum())]
            + [
                format(self.figures[test][OURS][key].by_object[index], ".2f" if key == "auc" else ".0%")
                for test, key in shown
            ]
            for index, item in enumerate(self.library.items)
        ]
        ways = {STRICT: tr("strict"), SHARED: tr("shared"), AIR: tr("air"), MOVED: tr("moved")}
        titles = [
            f"ROC-AUC, {ways[test]}" if key == "auc" else tr("Named, {test}", test=ways[test]) for test, key in shown
        ]
        return report.table([tr("Object"), tr("Kind"), tr("Scans"), *titles], rows)

    def _reliability(self) -> str:
        chances = self.scorer.chances_held_out(self.moved)
        mines = self.scorer.mines[self.moved.item]
        bands = [(low, high, (low <= chances) & (chances < high)) for low, high in pairwise(np.linspace(0, 1, 11))]
        rows = [
            [
                tr("{low:.1f} to {high:.1f}", low=low, high=high),
                f"{inside.sum():,}",
                f"{chances[inside].mean():.2f}",
                f"{mines[inside].mean():.2f}",
            ]
            for low, high, inside in bands
            if inside.any()
        ]
        return report.table(["p_mine", tr("Scenes"), tr("Mean p_mine"), tr("Share that are mines")], rows)

    def page(self, record: dict[str, Any]) -> str:
        """The report, as HTML."""
        library = self.library
        strict, verdict, *rest = self.headline()
        tested = len(set(library.patch[tested_soil(library)]))
        method = tr(
            "{air} scans of {items} objects. Of {patch} soil patches, {tested} are kept for testing. Every scan gets "
            "a random gain and phase before it is fused. The first three columns are for objects that the model never "
            "saw, and the last two for unseen headings of objects that it knows. Per cents are accuracy, which equals "
            "micro-F1, with each object counting equally. Brackets are 95 % intervals over objects. For four "
            "headings, each heading is judged by the model that never saw it.",
            air=len(library.air),
            items=len(library.items),
            patch=len(set(library.patch)),
            tested=tested,
        )
        locating = [
            [tr(test), spelt("iou", box), spelt("iou", mask), tr("{length:.1f} cm", length=apart.value)]
            for test, (box, mask, apart) in self.locating.items()
        ]
        parts = [
            report.paragraph(verdict, "verdict" if self.beats_chance else "verdict alarm"),
            *map(report.paragraph, [strict, *rest]),
            report.paragraph(method, "note"),
            *(part for test in _TESTS for part in self._test(test)),
            report.heading(tr("HoloMine's model, by object")),
            self._by_object(),
            report.heading(tr("Calibration")),
            report.paragraph(
                tr("On the strict split with the objects moved, and each object left out of its own calibration.")
            ),
            self._reliability(),
            report.heading(tr("The locator")),
            report.paragraph(tr("On unseen objects. The true outline is an ellipse of the object's size.")),
            report.table([tr("Test"), tr("Box IoU"), tr("Mask IoU"), tr("Mean error of the centre")], locating),
            report.paragraph(report.made_by(record), "note"),
        ]
        return report.page(tr("Hologram model"), parts)
