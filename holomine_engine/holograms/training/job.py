"""The train-holograms job."""

import hashlib
import shutil
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

from ... import __version__
from ...files.disk import beside, write_whole
from ...files.geopackage import record_of
from ...results import LooseResult, Result
from ...work.progress import Progress
from ..focusing import relative
from ..fusion import alpha_for, moved, random_shifts
from ..library import Library, masks_of, read_library
from ..model import FORMAT, Card, channels
from ..record import SPACING_M
from . import trials
from .baselines import NETWORKS, learn_baseline, learn_look_up
from .findings import ALL_HEADINGS, LOOK_UP, OURS, Findings
from .lessons import Judge, Lesson, applied
from .locator import overlaps, train_locator
from .matcher import learn_matcher, train_matcher
from .model_file import pack
from .scoring import Figure, Scorer, pooled, single
from .soil import Soil
from .trials import AIR, MOVED, POSES, SHARED, STRICT, WHOLE, Scenes

AIR_SHARE = 0.25  # Of the steps. With no soil there is far less to learn.
LATITUDE = 3  # A scan may vary this many times more, or less, than any in training.
Arrays = dict[str, np.ndarray]


def _kept(path: Path, work: Callable[[], Arrays]) -> Arrays:
    """The work's result, which is stored so that a stopped run can resume."""
    if not path.exists():
        with beside(path) as scratch:
            np.savez(scratch, allow_pickle=False, **work())
            scratch.replace(path)
    with np.load(path) as stored:
        return dict(stored)


def _tried(
    name: str, library: Library, tests: dict[str, Scenes], way: str, alpha: float, steps: int, seed: int
) -> Arrays:
    learn: Callable[[Lesson], Judge] = {OURS: learn_matcher, LOOK_UP: learn_look_up}.get(
        name, partial(learn_baseline, name)
    )
    buried = {test: tests[test] for test in (STRICT, SHARED, *[MOVED] * (name == OURS))}
    evidence = trials.held_out_evidence(learn, trials.lessons(library, way, alpha, steps, seed), buried)
    if name != LOOK_UP:
        in_air = trials.lessons(library, way, 1, max(1, round(AIR_SHARE * steps)), seed)
        evidence |= trials.held_out_evidence(learn, in_air, {AIR: tests[AIR]})
    return evidence


def _located(library: Library, tests: dict[str, Scenes], alpha: float, steps: int, seed: int) -> Arrays:
    """For each test, rows of the scene's object and its `overlaps`."""
    scans = tests[AIR].scans
    shifts = random_shifts(len(scans), library.place_px, library.shape, np.random.default_rng(seed))
    shown = {
        "In soil, where it was scanned": tests[STRICT],
        "In soil, moved": tests[MOVED],
        "In air, moved": Scenes(scans, scans, moved(library.air, library.room, shifts), shifts),
    }
    rows = defaultdict(list)
    for lesson, held in trials.lessons(library, WHOLE, alpha, steps, seed):
        locator = train_locator(lesson, Soil(library.soil[lesson.soil]))
        for name, test in shown.items():
            chosen = held[test.scans]
            chances = expit(applied(locator, channels, test.fields[chosen]))
            rows[name].append(np.c_[library.item[test.scans[chosen]], overlaps(chances, test.masks(library)[chosen])])
    # A circle of the objects' mean size, in the middle of the scan.
    middle = masks_of(
        np.r_[np.divide(library.shape[::-1], 2), [library.ellipses(scans)[:, 2:].mean()] * 2][None], library.shape
    )
    masks = tests[MOVED].masks(library)
    guessed = np.c_[library.item[tests[MOVED].scans], overlaps(np.broadcast_to(middle, masks.shape), masks)]
    return {name: np.concatenate(parts) for name, parts in rows.items()} | {"Guessing the middle, moved": guessed}


def _scored(
    evidence: dict[str, dict[str, Arrays]], tests: dict[str, Scenes], library: Library, scorer: Scorer
) -> dict[str, dict[str, dict[str, Figure]]]:
    figures: dict[str, dict[str, dict[str, Figure]]] = defaultdict(dict)
    for name, ways in evidence.items():
        for test in ways[WHOLE]:
            item, both = library.item[tests[test].scans], (ways[WHOLE][test], ways[POSES][test])
            figures[test][name] = scorer.figures(*(single(each, item) for each in both))
            if name == OURS:
                figures[test][ALL_HEADINGS] = scorer.figures(*(pooled(each, item, tests[test].sites) for each in both))
    return figures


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
) -> Result:
    record = record_of("train-holograms", locals(), format=FORMAT)
    library, warnings = read_library(scans, objects)
    trials.check_enough(library)
    alpha, report = alpha or alpha_for(permittivity), report or out.with_suffix(".html")
    for path in (out, report):
        with beside(path) as probe:
            probe.touch()  # Fail before the work, not after it.
    facts = repr((__version__, library.items, library.air_names, library.soil_names, alpha, seed)).encode()
    key = hashlib.sha256(facts + library.air.tobytes() + library.soil.tobytes()).hexdigest()[:12]
    work = out.with_name(f".{out.name}.{key}")

    tests, scorer = trials.scenes_to_test(library, alpha, seed), Scorer(library)
    budgets = {OURS: steps, **dict.fromkeys(NETWORKS if baseline_steps else (), baseline_steps), LOOK_UP: 0}
    evidence: dict[str, dict[str, Arrays]] = defaultdict(dict)
    for done, (name, budget) in enumerate(budgets.items()):
        for way in (WHOLE, POSES):
            progress.update((done + (way == POSES) / 2) / (len(budgets) + 1), f"Testing {name}")
            attempt = partial(_tried, name, library, tests, way, alpha, budget, seed)
            evidence[name][way] = _kept(work / f"{name} {way} {budget}.npz", attempt)
    progress.update(len(budgets) / (len(budgets) + 1), "Testing the locator")
    locating = {
        name: [scorer.mean(values, rows[:, 0].astype(int)) for values in (rows[:, 1:] * (1, 1, 100 * SPACING_M)).T]
        for name, rows in _kept(
            work / f"locator {steps}.npz", partial(_located, library, tests, alpha, steps, seed)
        ).items()
    }
    unseen, item = evidence[OURS][WHOLE][STRICT], library.item[tests[STRICT].scans]
    findings = Findings(library, scorer, _scored(evidence, tests, library, scorer), single(unseen, item), locating)

    progress.update(0.97, "Training on all scans")
    lesson = Lesson(library, np.arange(len(library.air)), np.arange(len(library.soil)), alpha, steps, seed)
    matcher = train_matcher(lesson)
    variation = relative(np.r_[library.air, library.soil]).std(axis=(1, 2))
    card = Card(
        [each.name for each in library.items],
        scorer.kinds,
        list(library.shape),
        library.frequency_ghz,
        [float(variation.min() / LATITUDE), float(variation.max() * LATITUDE)],
        scorer.calibration(findings.strict),
        scorer.calibration(pooled(unseen, item, tests[STRICT].sites)),
        findings.beats_chance(),
        findings.beats_chance(MOVED),
        record | {"alpha": alpha, "scans": library.air_names + library.soil_names, "held_out": findings.numbers()},
    )
    write_whole(out, pack(matcher, train_locator(lesson, matcher.soil), card))
    write_whole(report, findings.page(record))
    shutil.rmtree(work)
    return LooseResult(
        [*findings.headline(), f"The report is {report}."], warnings, {"report": str(report), **findings.numbers()}
    )
