"""The train-holograms job."""

import hashlib
import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from ... import __version__
from ...files.disk import beside, rename_over, write_whole
from ...files.geopackage import record_of
from ...files.report import write_report
from ...language import noted, tr
from ...results.holograms import HologramTrainingResult
from ...work.progress import Progress
from ..fingerprints import stored_fingerprints
from ..focusing import relative
from ..fusion import alpha_for, moved, random_shifts
from ..library import Library, masks_of, read_library
from ..model import FORMAT, Card, channels, unskilled
from ..record import SPACING_M
from . import trials
from .baselines import NETWORKS, learn_baseline, learn_look_up
from .findings import ALL_HEADINGS, LOOK_UP, OURS, Findings
from .lessons import Judge, Lesson, applied
from .locator import overlaps, train_locator
from .matcher import learn_matcher, train_matcher
from .model_file import pack
from .scoring import Answers, Figure, Scorer, naming_calibration, pooled, single
from .soil import Soil
from .trials import AIR, MOVED, POSES, SHARED, STRICT, WHOLE, Scenes

AIR_SHARE = 0.25  # Of the steps. With no soil there is far less to learn.
LATITUDE = 3  # A scan may vary this many times more, or less, than any in training.
Arrays = dict[str, np.ndarray]
Evidence = dict[str, Arrays]  # One model's, by the way of holding out and by test: (scenes, objects, stances).


@dataclass(frozen=True)
class _Experiment:
    """What all the models of one run share. Finished steps are kept beside `out`, so that a stopped run can resume."""

    library: Library
    alpha: float
    seed: int
    out: Path

    @cached_property
    def tests(self) -> dict[str, Scenes]:
        return trials.scenes_to_test(self.library, self.alpha, self.seed)

    @cached_property
    def checkpoints(self) -> Path:
        library = self.library
        facts = repr((__version__, library.items, library.air_names, library.soil_names, self.alpha, self.seed))
        key = hashlib.sha256(facts.encode() + library.air.tobytes() + library.soil.tobytes()).hexdigest()[:12]
        return self.out.with_name(f".{self.out.name}.{key}")

    def kept(self, step: str, work: Callable[[], Arrays]) -> Arrays:
        path = self.checkpoints / f"{step}.npz"
        if not path.exists():
            with beside(path) as scratch:
                np.savez(scratch, allow_pickle=False, **work())
                rename_over(scratch, path)
        with np.load(path) as stored:
            return dict(stored)

    def answers(self, evidence: np.ndarray, test: str) -> tuple[Answers, Answers]:
        """For single scenes, and for the headings of each site together."""
        item = self.library.item[self.tests[test].scans]
        return single(evidence, item), pooled(evidence, item, self.tests[test].sites)


def _cross_validate(experiment: _Experiment, name: str, way: str, steps: int) -> Arrays:
    """One model's held-out evidence for each test."""
    own_learners: dict[str, Callable[[Lesson], Judge]] = {OURS: learn_matcher, LOOK_UP: learn_look_up}
    learn = own_learners.get(name, partial(learn_baseline, name))
    buried = (STRICT, SHARED, MOVED) if name == OURS else (STRICT, SHARED)
    lessons = trials.lessons(experiment.library, way, experiment.alpha, steps, experiment.seed)
    evidence = trials.held_out_evidence(learn, lessons, {test: experiment.tests[test] for test in buried})
    if name != LOOK_UP:
        lessons = trials.lessons(experiment.library, way, 1, max(1, round(AIR_SHARE * steps)), experiment.seed)
        evidence |= trials.held_out_evidence(learn, lessons, {AIR: experiment.tests[AIR]})
    return evidence


def _test_models(experiment: _Experiment, steps: dict[str, int], progress: Progress) -> dict[str, Evidence]:
    evidence: dict[str, Evidence] = defaultdict(dict)
    attempts = [(name, way) for name in steps for way in (WHOLE, POSES)]
    for done, (name, way) in enumerate(attempts):
        progress.update(done / len(attempts), tr("Testing {name}", name=name))
        work = partial(_cross_validate, experiment, name, way, steps[name])
        evidence[name][way] = experiment.kept(f"{name} {way} {steps[name]}", work)
    return evidence


def _guessing_the_middle(library: Library, test: Scenes) -> np.ndarray:
    """Rows of each scene's object, and its `overlaps` with a circle of the objects' mean size in the middle."""
    radius_px = library.ellipses(np.arange(len(library.air)))[:, 2:].mean()
    circle = masks_of(np.r_[np.divide(library.shape[::-1], 2), radius_px, radius_px][None], library.shape)
    masks = test.masks(library)
    return np.c_[library.item[test.scans], overlaps(np.broadcast_to(circle, masks.shape), masks)]


def _test_locator(experiment: _Experiment, steps: int) -> Arrays:
    """For each test, rows of the scene's object and its `overlaps`."""
    library = experiment.library
    scans = experiment.tests[AIR].scans
    shifts_px = random_shifts(len(scans), library.place_px, library.shape, np.random.default_rng(experiment.seed))
    tests = {
        noted("In soil, where it was scanned"): experiment.tests[STRICT],
        noted("In soil, moved"): experiment.tests[MOVED],
        noted("In air, moved"): Scenes(scans, scans, moved(library.air, library.room, shifts_px), shifts_px),
    }
    rows = defaultdict(list)
    for lesson, held in trials.lessons(library, WHOLE, experiment.alpha, steps, experiment.seed):
        locator = train_locator(lesson, Soil(library.soil[lesson.soil]))
        for name, test in tests.items():
            chosen = held[test.scans]
            chances = expit(applied(locator, channels, test.fields[chosen]))
            rows[name].append(np.c_[library.item[test.scans[chosen]], overlaps(chances, test.masks(library)[chosen])])
    rows[noted("Guessing the middle, moved")].append(_guessing_the_middle(library, experiment.tests[MOVED]))
    return {name: np.concatenate(parts) for name, parts in rows.items()}


def _findings(experiment: _Experiment, evidence: dict[str, Evidence], located: Arrays) -> Findings:
    scorer = Scorer(experiment.library)
    figures: dict[str, dict[str, dict[str, Figure]]] = defaultdict(dict)
    for name, ways in evidence.items():
        for test in ways[WHOLE]:
            whole, whole_sites = experiment.answers(ways[WHOLE][test], test)
            poses, poses_sites = experiment.answers(ways[POSES][test], test)
            figures[test][name] = scorer.figures(whole, poses)
            if name == OURS:
                figures[test][ALL_HEADINGS] = scorer.figures(whole_sites, poses_sites)
    locating = {}
    for name, rows in located.items():
        item, box_iou, mask_iou, apart_px = rows.T
        locating[name] = [
            scorer.mean(each, item.astype(int)) for each in (box_iou, mask_iou, 100 * SPACING_M * apart_px)
        ]
    moved_answers, _ = experiment.answers(evidence[OURS][WHOLE][MOVED], MOVED)
    return Findings(experiment.library, scorer, figures, moved_answers, locating)


def _card(experiment: _Experiment, findings: Findings, ours: Evidence, record: dict[str, Any]) -> Card:
    """Calibrated on the objects that were moved, as those in the field lie anywhere."""
    library = experiment.library
    scorer = findings.scorer
    lines = [unskilled(scorer.kinds)] * 2
    if findings.beats_chance:
        lines = [scorer.calibration(answers) for answers in experiment.answers(ours[WHOLE][MOVED], MOVED)]
    naming = []
    if findings.names_objects:
        naming = [naming_calibration(answers) for answers in experiment.answers(ours[POSES][MOVED], MOVED)]
    fields = np.r_[library.air, library.soil]
    variation = relative(fields).std(axis=(1, 2))
    scans = library.air_names + library.soil_names
    return Card(
        objects=[item.name for item in library.items],
        kinds=scorer.kinds,
        shape=list(library.shape),
        frequency_ghz=library.frequency_ghz,
        variation=[float(variation.min() / LATITUDE), float(variation.max() * LATITUDE)],
        one_heading=lines[0],
        more_headings=lines[1],
        naming=naming,
        auc=findings.figures[MOVED][OURS]["auc"].numbers(),
        fingerprints=stored_fingerprints(fields),
        record=record | {"alpha": experiment.alpha, "scans": scans, "held_out": findings.numbers()},
    )


def train_holograms(
    *,
    scans: Path,
    objects: Path | None,
    alpha: float | None,
    permittivity: float,
    steps: int,
    baseline_steps: int,
    credit: str | None,
    seed: int,
    out: Path,
    report: Path | None,
    progress: Progress,
) -> HologramTrainingResult:
    """Cross-validate the model and its baselines, then train it on all scans, and write it with its report."""
    record = record_of("train-holograms", locals(), format=FORMAT)
    library, warnings = read_library(scans, objects)
    trials.check_enough(library)
    report = report or out.with_suffix(".html")
    for path in (out, report):
        with beside(path) as probe:
            probe.touch()  # Fail before the work, not after it.
    experiment = _Experiment(library, alpha or alpha_for(permittivity), seed, out)

    baselines = dict.fromkeys(NETWORKS, baseline_steps) if baseline_steps else {}
    evidence = _test_models(experiment, {OURS: steps, **baselines, LOOK_UP: 0}, progress.part(0, 0.85))
    progress.update(0.85, tr("Testing the locator"))
    located = experiment.kept(f"locator {steps}", partial(_test_locator, experiment, steps))
    findings = _findings(experiment, evidence, located)

    progress.update(0.95, tr("Training on all scans"))
    lesson = Lesson(library, np.arange(len(library.air)), np.arange(len(library.soil)), experiment.alpha, steps, seed)
    matcher = train_matcher(lesson)
    card = _card(experiment, findings, evidence[OURS], record)
    write_whole(out, pack(matcher, train_locator(lesson, matcher.soil), card))
    warnings += write_report(report, findings.page(record))
    shutil.rmtree(experiment.checkpoints)
    summary = [*findings.headline(), tr("The report is {report}.", report=report)]
    return HologramTrainingResult(summary=summary, warnings=warnings, report=str(report), **findings.numbers())
