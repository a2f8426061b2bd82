"""False contacts a hectare, after fusion, on a flight rendered over the real tiles of one date.

    python benchmarks/false_contacts.py DATA/pfm1/2019-11-05 MODEL.onnx

Give a model that was not trained on that date. The tiles are laid side by side at their true scale, with their
real mines, and more mines are rendered among them. A 12-megapixel camera flies over at 10 m.
"""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import chi2

from holomine_engine import open_survey
from holomine_engine.detection.datasets import read_dataset
from holomine_engine.detection.evaluation.matching import on_edge, truth_of
from holomine_engine.files import images
from holomine_engine.jobs.api import run_job
from holomine_engine.photos.simulation.flight import Drone, Field, fly, lawnmower, make_field
from holomine_engine.work.progress import Progress

PIXEL_M = 0.12 / 44  # The labelled mines are about 44 px long.
RENDERED = 60
DRONE = Drone()
RECALL = 0.85
MATCH_M = 0.5


def real_field(site: Path, rng: np.random.Generator) -> tuple[Field, np.ndarray, float]:
    """The field; each mine's kind (rendered, real, or cut by a tile's edge); and the hectares of real ground."""
    samples = read_dataset(site, ["KSF-1", "PFM-1"], Progress()).samples
    cell, across = np.max([sample.size for sample in samples], axis=0), math.ceil(math.sqrt(len(samples)))
    ground = np.zeros((math.ceil(len(samples) / across) * cell[1], across * cell[0], 3), np.uint8)
    ground[:] = np.median(images.read_rgb(samples[0].path), axis=(0, 1))
    places, kinds = [], []
    for index, sample in enumerate(samples):
        left, top = cell * divmod(index, across)[::-1]
        ground[top : top + sample.size[1], left : left + sample.size[0]] = images.read_rgb(sample.path)
        mines = truth_of(sample, ["PFM-1"])[0]
        places += [(x + left, len(ground) - y - top) for x, y in mines.centres]
        kinds += np.where(on_edge(mines, sample.size), "cut", "real").tolist()
    field = make_field(np.array(ground.shape[1::-1]) * PIXEL_M, PIXEL_M, RENDERED, rng, ground, clutter_per_m2=0)
    mines = np.vstack([field.mines, np.array(places) * PIXEL_M])
    hectares = sum(np.prod(sample.size) for sample in samples) * PIXEL_M**2 / 1e4
    return Field(field.picture, PIXEL_M, mines), np.array(["rendered"] * RENDERED + kinds), float(hectares)


def main(site: Path, model: Path) -> None:
    rng = np.random.default_rng(0)
    field, kinds, hectares = real_field(site, rng)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shift = fly(field, DRONE, lawnmower(field, DRONE, 4, 5), folder, rng)
        run_job("detect-photos", {"folder": folder / "photos", "model": model, "out": folder / "s.gpkg"})
        contacts = sorted(open_survey(folder / "s.gpkg").contacts(), key=lambda row: -row["score"])

    # Each mine goes to the best contact near it. Every other contact is false, a duplicate included.
    mines = field.on_grid(field.mines) + shift
    mine_scores, false_scores = np.zeros(len(mines)), []
    for contact in contacts:
        distances = np.hypot(*(mines - contact.position).T) + np.where(mine_scores, np.inf, 0)
        if distances.min() < MATCH_M:
            mine_scores[distances.argmin()] = contact["score"]
        else:
            false_scores.append(contact["score"])
    whole = np.sort(mine_scores[kinds != "cut"])[::-1]
    print(f"{site.name}: {hectares:.3f} ha, {(kinds == 'real').sum()} real and {RENDERED} rendered mines")
    for least in (1e-6, max(whole[math.ceil(RECALL * len(whole)) - 1], 1e-6)):
        false = int((np.array(false_scores) >= least).sum())
        low, high = np.nan_to_num(chi2.ppf([0.025, 0.975], [2 * false, 2 * false + 2])) / 2 / hectares
        real, rendered = (np.mean(mine_scores[kinds == kind] >= least) for kind in ("real", "rendered"))
        print(
            f"  score >= {least:.2f}: recall {np.mean(whole >= least):.2f} (real {real:.2f}, rendered {rendered:.2f}), "
            f"{false} false contacts, {false / hectares:.0f} a hectare ({low:.0f} to {high:.0f})"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
