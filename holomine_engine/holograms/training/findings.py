"""All that testing found, as figures and as a report."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ...files import report
from ..library import Library
from .scoring import Figure, Outcome, Scorer
from .trials import AIR, MOVED, SHARED, STRICT, tested_soil

OURS, ALL_HEADINGS, LOOK_UP = "HoloMine", "HoloMine, four headings", "Soil look-up"
_COLUMNS = {
    "auc": "Mine or not: ROC-AUC", "mine": "Mine or not", "kind": "Mine, clutter, pottery", "object": "Which object",
    "auc_known": "ROC-AUC, objects known",
}  # fmt: skip
_TESTS = {
    STRICT: ("Strict split: unseen soil", "No model has seen these soil patches."),
    MOVED: (
        "Strict split, objects moved",
        "The object lies anywhere in the scan, and the echo of the room that it was scanned in is taken out. "
        "This is the nearest of the tests to a really buried object.",
    ),
    SHARED: (
        "The paper's kind of split: shared soil",
        "The same models on the soil that they were trained on. Soil look-up shows what memory alone can score.",
    ),
    AIR: ("The ceiling: objects in air", "Models trained and tested with no soil."),
}
# Micro-F1 in per cent for the three tasks, from Vivoli, Capineri and Bertini.
_PAPER = {
    "U-Net": (67.1, 52.7, 20.9), "ResNet": (55.7, 33.4, 24.7), "EfficientNet": (40.3, 33.2, 8.1),
    "ViT": (69.3, 44.9, 19.7), "U-Net 3D": (60.6, 47.7, 19.9), "ViT 3D": (62.2, 38.7, 16.5),
}  # fmt: skip


def spelt(key: str, figure: Figure) -> str:
    scale, form, unit = (1, ".2f", "") if key.startswith(("auc", "iou")) else (100, ".1f", " %")
    low, high = (f"{scale * end:{form}}" for end in figure.interval)
    return f"{scale * figure.value:{form}}{unit} ({low} to {high})"


@dataclass(frozen=True)
class Findings:
    library: Library
    scorer: Scorer
    figures: dict[str, dict[str, dict[str, Figure]]]  # By test, model and column.
    strict: Outcome  # HoloMine's, on unseen objects in unseen soil.
    locating: dict[str, list[Figure]]  # By test: IoU of the boxes, IoU of the masks, and distance in centimetres.

    def beats_chance(self, test: str = STRICT) -> bool:
        return self.figures[test][OURS]["auc"].interval[0] > 0.5

    def headline(self) -> list[str]:
        ours, chance = self.figures[STRICT][OURS], self.scorer.majority()
        lines = [
            f"Strict split: ROC-AUC {spelt('auc', ours['auc'])} on mine or not. The object is named in "
            f"{spelt('object', ours['object'])} of scenes, where chance is {100 * chance['object']:.1f} %.",
            "That beats chance on mine or not."
            if self.beats_chance()
            else "That does not beat chance on mine or not, so every verdict of this model is 'undecided'.",
            f"With the objects moved and the room's echo taken out: {spelt('auc', self.figures[MOVED][OURS]['auc'])}.",
        ]
        rivals = {name: each for name, each in self.figures[STRICT].items() if name in _PAPER}
        for key in ("auc", "object") if rivals else ():
            _, best = max((each[key].value, name) for name, each in rivals.items())
            lines.append(
                f"{_COLUMNS[key]}, less the best baseline's ({best}): {spelt(key, ours[key] - rivals[best][key])}."
            )
        return lines

    def numbers(self) -> dict[str, Any]:
        """Each figure as its value and its interval."""

        def plain(figure: Figure) -> list[float]:
            return [round(value, 4) for value in (figure.value, *figure.interval)]

        tests = {
            test: {name: {key: plain(figure) for key, figure in each.items()} for name, each in models.items()}
            for test, models in self.figures.items()
        }
        return tests | {"locator": {test: list(map(plain, each)) for test, each in self.locating.items()}}

    def _test(self, test: str) -> list[str]:
        title, note = _TESTS[test]
        rows = [[name, *(spelt(key, each[key]) for key in _COLUMNS)] for name, each in self.figures[test].items()]
        usual = self.scorer.majority()
        rows.append(["Majority class", *("0.50" if "auc" in key else f"{100 * usual[key]:.1f} %" for key in _COLUMNS)])
        if test == SHARED:
            rows += [
                [f"{name}, as published", "", *(f"{each} %" for each in scores), ""] for name, scores in _PAPER.items()
            ]
        return [report.heading(title), report.paragraph(note), report.table(["Model", *_COLUMNS.values()], rows)]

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
        titles = [f"{'ROC-AUC' if key == 'auc' else 'Named'}, {test}" for test, key in shown]
        return report.table(["Object", "Kind", "Scans", *titles], rows)

    def _reliability(self) -> str:
        chances, mines = self.scorer.chances_held_out(self.strict), self.scorer.mines[self.strict.item]
        bands = [(low, high, (low <= chances) & (chances < high)) for low, high in pairwise(np.linspace(0, 1, 11))]
        rows = [
            [
                f"{low:.1f} to {high:.1f}",
                f"{inside.sum():,}",
                f"{chances[inside].mean():.2f}",
                f"{mines[inside].mean():.2f}",
            ]
            for low, high, inside in bands
            if inside.any()
        ]
        return report.table(["p_mine", "Scenes", "Mean p_mine", "Share that are mines"], rows)

    def page(self, record: dict[str, Any]) -> str:
        library, (first, verdict, *rest) = self.library, self.headline()
        tested = len(set(library.patch[tested_soil(library)]))
        method = (
            f"{len(library.air)} scans of {len(library.items)} objects. Of {len(set(library.patch))} soil patches, "
            f"{tested} are kept for testing. Every scan gets a random gain and phase before it is fused. The first "
            "three columns are for objects that the model never saw, and the last two for unseen headings of objects "
            "that it knows. Per cents are accuracy, which equals micro-F1, with each object counting equally. Brackets "
            "are 95 % intervals over objects. For four headings, each heading is judged by the model that never saw it."
        )
        locating = [
            [test, spelt("iou", box), spelt("iou", mask), f"{apart.value:.1f} cm"]
            for test, (box, mask, apart) in self.locating.items()
        ]
        parts = [
            report.paragraph(f"{first} {verdict}", "verdict" if self.beats_chance() else "verdict alarm"),
            *map(report.paragraph, rest),
            report.paragraph(method, "note"),
            *(part for test in _TESTS for part in self._test(test)),
            report.heading("HoloMine's model, by object"),
            self._by_object(),
            report.heading("Calibration"),
            report.paragraph("On the strict split, with each object left out of its own calibration."),
            self._reliability(),
            report.heading("The locator"),
            report.paragraph("On unseen objects. The true outline is an ellipse of the object's size."),
            report.table(["Test", "Box IoU", "Mask IoU", "Mean error of the centre"], locating),
            report.paragraph(report.made_by(record), "note"),
        ]
        return report.page("Hologram model", parts)
