"""What the jobs for holographic radar return."""

from dataclasses import dataclass

from . import Result

# A figure's value and the two ends of its 95 % interval, by model and by the figure's name.
ModelFigures = dict[str, dict[str, list[float]]]


@dataclass(frozen=True, kw_only=True)
class ImportScansResult(Result):
    """What was imported.

    Attributes:
        imported: The number of scans that were written.
        skipped: The number of faulty scans.
        causes: Why each was skipped, by its name.
        footprints: The GeoPackage that lists the scans.
        layers: Its layers.
    """

    imported: int
    skipped: int
    causes: dict[str, str]
    footprints: str
    layers: list[str]


@dataclass(frozen=True, kw_only=True)
class ScanDepth:
    """One scan's strongest echo: a row of depths.csv.

    Attributes:
        source: The scan's file.
        depth_cm: Below the antenna. None if it cannot be trusted.
        resol_cm: How far apart in depth two echoes must be to be told apart. None if there is no depth.
        x_px: The echo's place, from the left edge.
        y_px: The echo's place, from the top edge.
        fit: The share of the scan's variance that one object explains.
        reliable: 1 if there is a depth.
        conjugate: 1 if the scan's phase ran the other way.
        error_cm: 90 % of the calibration's errors were smaller. None without a calibration.
        reason: Why there is no depth. Empty if there is one.
    """

    source: str
    depth_cm: float | None
    resol_cm: float | None
    x_px: float
    y_px: float
    fit: float
    reliable: int
    conjugate: int
    error_cm: float | None
    reason: str


@dataclass(frozen=True, kw_only=True)
class FocusResult(Result):
    """What focusing found.

    Attributes:
        depths: The strongest echo of each scan.
    """

    depths: list[ScanDepth]


@dataclass(frozen=True, kw_only=True)
class DepthCalibrationResult(Result):
    """A depth calibration. Its errors are of each object when it was left out of the calibration.

    Attributes:
        scans: The number of scans with a known depth.
        used: The number of them that one object explains.
        offset_cm: An object comes into focus at this distance, plus `scale` times its depth.
        scale: See `offset_cm`.
        median_error_cm: Half of the errors were smaller.
        error_cm: 90 % of the errors were smaller.
    """

    scans: int
    used: int
    offset_cm: float
    scale: float
    median_error_cm: float
    error_cm: float


@dataclass(frozen=True, kw_only=True)
class FuseResult(Result):
    """A fused data set.

    Attributes:
        samples: The number of samples.
        alpha: The object's share of each scene.
        splits: For each split, the number of samples in "train" and in "test".
    """

    samples: int
    alpha: float
    splits: dict[str, dict[str, int]]


@dataclass(frozen=True, kw_only=True)
class BenchmarkScores:
    """Figures from 0 to 1. Each is None if the predictions or the split do not allow it.

    Attributes:
        mine: Accuracy, which equals micro-F1, for mine or not.
        auc: ROC-AUC of `p_mine`.
        kind: Accuracy for mine, clutter or pottery.
        object: Accuracy in naming the object.
        box_iou: Mean intersection over union of each sample's best-scored box.
        box_ap50: Average precision of all boxes at an IoU of 0.5, whatever their class.
        mask_iou: As `box_iou`, for masks.
        mask_ap50: As `box_ap50`, for masks.
    """

    mine: float | None
    auc: float | None
    kind: float | None
    object: float | None
    box_iou: float | None
    box_ap50: float | None
    mask_iou: float | None
    mask_ap50: float | None


@dataclass(frozen=True, kw_only=True)
class BenchmarkResult(Result):
    """How well some predictions do on the test part of a split.

    Attributes:
        split: The split's name.
        samples: The number of test samples that hold an object.
        missing: How many of them had no prediction. They count as wrong.
        scores: Of the predictions.
        guessing: Of always giving the test part's commonest class and the training part's usual outline.
        by_object: Of the predictions, for each object in the test part.
    """

    split: str
    samples: int
    missing: int
    scores: BenchmarkScores
    guessing: BenchmarkScores
    by_object: dict[str, BenchmarkScores]


@dataclass(frozen=True, kw_only=True)
class HologramTrainingResult(Result):
    """How a new model did on what it had not seen. Each figure is its value and its 95 % interval.

    Attributes:
        report: The report's file.
        strict: In unseen soil, by model and figure.
        shared: In the soil of training.
        moved: In unseen soil, with the objects moved and the room's echo taken out.
        air: With no soil.
        locator: For each test, the IoU of boxes, the IoU of masks, and the error of the centre in centimetres.
    """

    report: str
    strict: ModelFigures
    shared: ModelFigures
    moved: ModelFigures
    air: ModelFigures
    locator: dict[str, list[list[float]]]
