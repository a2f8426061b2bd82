"""How many false contacts a reviewer passes before reaching 95 % of the mines found, and how fast the queue learns.

    python benchmarks/review_order.py DATA/ground-sites/drone-potato-field 0.3 [MODEL.onnx]

PFM-1s are rendered onto the photos of a site that has none, at its scale in cm a pixel. Each sighting is one contact.
A script answers from the truth. The minimum score is low, so that there is much to review.
"""

import sys
import time
from pathlib import Path

import numpy as np

from holomine_engine.detection.boxes import Boxes, join
from holomine_engine.detection.site import learn_site, score_to_keep
from holomine_engine.files import images
from holomine_engine.photos.search import search
from holomine_engine.photos.sensor import PHOTOS
from holomine_engine.photos.simulation.flight import make_field
from holomine_engine.photos.simulation.ordnance import PFM1_LENGTH_M
from holomine_engine.scores.review_order import UNDECIDED, ReviewModel, stored_features

MINES_A_PHOTO = 5
MIN_SCORE = 0.02
REACHED = 0.95


def contacts_on(site: Path, pixel_m: float, model: Path | None) -> tuple[Boxes, np.ndarray]:
    """The contacts of the whole site, and whether each is a mine."""
    detector = PHOTOS.detector(model)
    rng = np.random.default_rng(0)
    length_px = PFM1_LENGTH_M / pixel_m
    found = []
    truth = []
    for path in sorted(site.glob("*.jpg")):
        ground = images.read_rgb(path)
        height, width = ground.shape[:2]
        field = make_field((width * pixel_m, height * pixel_m), pixel_m, MINES_A_PHOTO, rng, ground, clutter_per_m2=0)
        picture = images.from_jpeg(images.to_jpeg(field.picture))
        found.append(search(detector, picture, (length_px, length_px), score_to_keep(detector.card, MIN_SCORE)))
        mines_px = field.mines / pixel_m * (1, -1) + (0, height)
        truth.append((abs(found[-1].centres[:, None] - mines_px) < length_px / 2).all(axis=2).any(axis=1))
    boxes = join(learn_site(detector.card, found))
    return boxes[boxes.scores >= MIN_SCORE], np.concatenate(truth)[boxes.scores >= MIN_SCORE]


def false_passed(truth_in_order: np.ndarray) -> int:
    """The false contacts that come before REACHED of the mines have."""
    before = np.cumsum(truth_in_order) < REACHED * truth_in_order.sum()
    return int((~truth_in_order[before]).sum())


def reviewed(boxes: Boxes, truth: np.ndarray) -> np.ndarray:
    """The truth of each contact in the order in which the panel shows them. It prints the panel's estimates."""
    features = [None] * len(boxes) if boxes.features is None else list(map(stored_features, boxes.features))
    model = ReviewModel(boxes.scores.tolist(), features, [None] * len(boxes))
    verdicts = np.full(len(truth), UNDECIDED)
    order = []
    while (left := truth[verdicts == UNDECIDED].sum()) > 0:
        outlook = model.outlook(verdicts)
        if len(order) in (10, 50, 100, 150):
            print(f"  after {len(order)} decisions {left} mines are left; the panel says {outlook.left_range}")
        order.append(np.where(verdicts == UNDECIDED, outlook.log_odds, -np.inf).argmax())
        verdicts[order[-1]] = truth[order[-1]]
    return np.asarray(truth[order])


def seconds_to_learn(contacts: int, decisions: int) -> float:
    """Processor time for one reordering."""
    rng = np.random.default_rng(0)
    features = list(map(stored_features, rng.normal(0, 0.1, (contacts, 128))))
    model = ReviewModel(rng.random(contacts).tolist(), features, [None] * contacts)
    verdicts = np.where(np.arange(contacts) < decisions, rng.random(contacts) < 0.1, UNDECIDED)
    started = time.process_time()
    model.outlook(verdicts)
    return time.process_time() - started


def main(site: Path, gsd_cm: float, model: Path | None) -> None:
    boxes, truth = contacts_on(site, gsd_cm / 100, model)
    print(f"{truth.sum()} mines found, among {(~truth).sum()} false contacts")
    print(f"In order of score: {false_passed(truth[np.argsort(-boxes.scores, kind='stable')])} false contacts")
    print(f"Learning from each decision: {false_passed(reviewed(boxes, truth))}")
    print(f"Reordering 50,000 contacts after 2,000 decisions: {seconds_to_learn(50_000, 2_000):.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), Path(sys.argv[3]) if sys.argv[3:] else None)
