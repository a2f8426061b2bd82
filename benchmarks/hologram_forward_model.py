"""Whether a physical model of the objects tells mines in soil: python benchmarks/hologram_forward_model.py SCANS

SCANS is the folder into which import-scans wrote the published scans. Each real scan in air is fitted by a Gaussian
reflector, which can then be put at any place and depth. Three classifiers are built from the objects and soil of
training, and judged as train-holograms judges its own: on real unseen objects, moved, in unseen soil.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import lightgbm
import numpy as np
import torch
from scipy.special import i0e, logsumexp
from scipy.stats import iqr

from holomine_engine.holograms.calibration import fit_for_calibration
from holomine_engine.holograms.focusing import relative, wavenumber, without_background
from holomine_engine.holograms.fusion import MARGIN_M, alpha_for, moved
from holomine_engine.holograms.library import Library, read_library
from holomine_engine.holograms.model import channels
from holomine_engine.holograms.point_fit import point_echoes
from holomine_engine.holograms.record import SPACING_M
from holomine_engine.holograms.training import trials
from holomine_engine.holograms.training.findings import spelt
from holomine_engine.holograms.training.lessons import Lesson, applied, scenes
from holomine_engine.holograms.training.scoring import Scorer
from holomine_engine.holograms.training.soil import Soil

ALPHA = alpha_for(6)
GRID_PX = 4  # Between the places that are tried.
SIMULATED = 4000
TEMPER = 0.5  # Soil is not Gaussian, so its likelihoods are too sure.


@dataclass(frozen=True)
class Reflectors:
    """The forward model of each scan in air."""

    points: np.ndarray  # Rows as `point_echoes` takes them.
    strengths: np.ndarray  # As a share of the direct signal.
    explained: np.ndarray


def fitted(library: Library, k: float) -> Reflectors:
    """Each scan in air, without its room, as one Gaussian reflector."""
    echoes = relative(library.air) - library.room
    fits = [fit_for_calibration(each, k, conjugate=False) for each in echoes]
    points = np.array([(fit.x_m, fit.y_m, fit.distance_m, fit.beam, fit.spread_m) for fit in fits])
    shapes = without_background(point_echoes(points, library.shape, k))
    strengths = abs((shapes.conj() * echoes).sum(axis=(1, 2))) / (abs(shapes) ** 2).sum(axis=(1, 2))
    return Reflectors(points, strengths, np.array([fit.explained for fit in fits]))


def places_px(library: Library) -> np.ndarray:
    """Rows of x and y at which an object is sought."""
    margin_px = round(MARGIN_M / SPACING_M)
    return np.array(list(product(*(range(margin_px, side - margin_px + 1, GRID_PX) for side in library.shape[::-1]))))


def banks(lesson: Lesson, model: Reflectors, k: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each object at each depth: whether it is a mine, and its modelled and its real echoes at every place."""
    library = lesson.library
    places = places_px(library)
    groups = defaultdict(list)
    for scan in lesson.air:
        groups[library.item[scan], library.stance[scan] // 2].append(scan)
    modelled = []
    real = []
    for scans in groups.values():
        points = np.tile(np.median(model.points[scans], axis=0), (len(places), 1))
        points[:, :2] = places * SPACING_M
        modelled.append(np.median(model.strengths[scans]) * point_echoes(points, library.shape, k))
        mean = np.broadcast_to(1 + relative(library.air[scans]).mean(axis=0), (len(places), *library.shape))
        real.append(moved(mean, library.room, (places - library.place_px).round().astype(int)) - 1)
    is_mine = np.array([library.items[item].kind == "mine" for item, _ in groups])
    return is_mine, without_background(np.array(modelled)), without_background(np.array(real))


def evidence(fields: np.ndarray, bank: np.ndarray, soil: Soil, share: float) -> np.ndarray:
    """Log-likelihoods (scenes, objects at a depth) against bare soil, over every place and phase of the echo."""
    echoes = (share * bank).reshape(-1, *bank.shape[2:]).astype(np.complex64)
    plain, turned = (
        soil.whitened(torch.from_numpy(np.stack([each.real, each.imag], 1))).flatten(1)
        for each in (echoes, 1j * echoes)
    )

    def likelihoods(scans: torch.Tensor) -> torch.Tensor:
        features, spread = soil(scans)
        seen = (features[:, :2] / spread).flatten(1)
        power = spread.expand(-1, 2, -1, -1).flatten(1) ** -2 @ (plain**2 + turned**2).T / 2
        return torch.stack([torch.hypot(seen @ plain.T, seen @ turned.T), power], 1)

    match, power = TEMPER * applied(likelihoods, channels, fields).transpose(1, 0, 2)
    return logsumexp((match + np.log(i0e(match)) - power / 2).reshape(len(fields), *bank.shape[:2]), axis=2)


def bayes(log_likelihoods: np.ndarray, is_mine: np.ndarray) -> np.ndarray:
    """The log-odds of a mine, from log-likelihoods (scenes, objects at a depth)."""
    mines, others = (logsumexp(log_likelihoods[:, own], axis=1) - np.log(own.sum()) for own in (is_mine, ~is_mine))
    return mines - others


def simulated(lesson: Lesson, model: Reflectors, k: float) -> tuple[np.ndarray, np.ndarray]:
    """Modelled objects at random places and depths, laid on real soil, and whether each is a mine."""
    rng = lesson.start()
    library = lesson.library
    scans = lesson.draw(SIMULATED, rng)
    points = model.points[scans]
    points[:, :2] = rng.uniform(MARGIN_M, SPACING_M * np.array(library.shape[::-1]) - MARGIN_M, (SIMULATED, 2))
    deeper = np.exp(rng.normal(0, 0.25, SIMULATED))
    points[:, 2] *= deeper
    echoes = (model.strengths[scans] / deeper**2)[:, None, None] * point_echoes(points, library.shape, k)
    in_air = abs(library.air).mean() * (1 + echoes)
    fields = scenes(in_air, library.soil[rng.choice(lesson.soil, SIMULATED)], lesson.alpha, rng)
    return fields, np.array([item.kind == "mine" for item in library.items])[library.item[scans]]


def log_odds(lesson: Lesson, model: Reflectors, fields: np.ndarray) -> dict[str, np.ndarray]:
    """Each classifier's log-odds of a mine for the fields, on a scale set by the bare soil of training.

    Without that scale, what differs between the folds would hide what differs between objects.
    """
    library = lesson.library
    k = wavenumber(library.frequency_ghz, 1)
    bare = library.soil[lesson.soil]
    soil = Soil(bare)
    share = lesson.alpha / (1 - lesson.alpha) * abs(library.air).mean() / abs(library.soil).mean()
    is_mine, modelled, real = banks(lesson, model, k)
    by_model = evidence(np.r_[bare, fields], modelled, soil, share)
    examples, labels = simulated(lesson, model, k)
    settings = {"objective": "binary", "num_leaves": 8, "num_threads": 1, "verbose": -1}
    trees = lightgbm.train(settings, lightgbm.Dataset(evidence(examples, modelled, soil, share), labels), 60)
    raw = {
        "Matched filters from the model": bayes(by_model, is_mine),
        "Boosted trees, trained on the model's scenes": trees.predict(by_model, raw_score=True),
        "Matched filters from the real echoes": bayes(evidence(np.r_[bare, fields], real, soil, share), is_mine),
    }
    return {name: (own[len(bare) :] - np.median(own[: len(bare)])) / iqr(own[: len(bare)]) for name, own in raw.items()}


def main(folder: Path) -> None:
    """Print each classifier's figure."""
    library, _ = read_library(folder, None)
    model = fitted(library, wavenumber(library.frequency_ghz, 1))
    print(f"The model explains a median {np.median(model.explained):.0%} of a scan in air without its room.")
    test = trials.scenes_to_test(library, ALPHA, 0)[trials.MOVED]
    held_out: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(test.scans)))
    for lesson, held in trials.lessons(library, trials.WHOLE, ALPHA, 0, 0):
        for name, values in log_odds(lesson, model, test.fields[held[test.scans]]).items():
            held_out[name][held[test.scans]] = values
    # A control: the same classifiers, when the objects are known and only the soil is new.
    known = replace(lesson, air=np.arange(len(library.air)))
    held_out |= {f"{name}, objects known": values for name, values in log_odds(known, model, test.fields).items()}
    for name, values in held_out.items():
        print(f"{name}: ROC-AUC {spelt('auc', Scorer(library).auc(values, library.item[test.scans]))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
