"""The alignment's features beside SIFT, on real photos: python benchmarks/features.py DATA

Both get the same small copy with its contrast evened out, the same number of features and the same ratio test.
"""

import itertools
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from holomine_engine.files import images
from holomine_engine.photos.alignment.features import BLOBS, FEATURE_WIDTH_PX, Features, find_features
from holomine_engine.photos.alignment.matching import MIN_TIES, RANSAC_PX, RATIO

FOLDERS = ("flights/brighton", "flights/rtk-oblique/photos", "ground-sites/kite-dunes")


def sift_features(picture: np.ndarray, size: tuple[int, int]) -> Features:
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = grey - cv2.blur(grey, (25, 25))
    even = 128 + 45 * detail / (np.sqrt(cv2.blur(detail * detail, (41, 41)).clip(0)) + 2)
    sift = cv2.SIFT.create(sum(BLOBS.values()), enable_precise_upscale=True)
    points, descriptors = sift.detectAndCompute(even.clip(0, 255).astype(np.uint8), None)
    return Features(np.array([point.pt for point in points]), np.sqrt(descriptors))


def ties(one: Features, other: Features) -> int:
    first, second = (cv2.normalize(own.descriptors, None, dtype=cv2.CV_32F) for own in (one, other))
    units = [own / np.linalg.norm(own, axis=1, keepdims=True) for own in (first, second)]
    good = [
        best for best, next_best in cv2.BFMatcher().knnMatch(*units, 2) if best.distance < RATIO * next_best.distance
    ]
    if len(good) < MIN_TIES:
        return 0
    here = one.pixels[[match.queryIdx for match in good]]
    there = other.pixels[[match.trainIdx for match in good]]
    inlying = cv2.findHomography(here, there, cv2.RANSAC, RANSAC_PX, maxIters=500)[1].ravel() > 0
    return len(np.unique(np.round(here[inlying] / 2), axis=0))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    flights = []
    for folder in FOLDERS:
        pictures = [
            images.read_rgb(path, 0.5 if "rtk" in folder else 0.2)
            for path in sorted(Path(sys.argv[1], folder).iterdir())
        ]
        flights.append([images.rescale(picture, FEATURE_WIDTH_PX / picture.shape[1]) for picture in pictures])
    print("| Features | CPU time a photo | Pairs matched | Ties in them |")
    for name, find in (("HoloMine", find_features), ("SIFT", sift_features)):
        start = time.process_time()
        found = [[find(picture, picture.shape[1::-1]) for picture in flight] for flight in flights]
        each_ms = 1000 * (time.process_time() - start) / sum(map(len, flights))
        counts = [ties(*pair) for flight in found for pair in itertools.combinations(flight, 2)]
        matched = [count for count in counts if count >= MIN_TIES]
        print(f"| {name} | {each_ms:.0f} ms | {len(matched)} | {sum(matched):,} |")
