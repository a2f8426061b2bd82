"""Which contacts of two surveys are the same objects."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree
from scipy.special import pdtrc

AGREEMENT_M = 0.5  # Pairs whose offsets differ by less than this vote for one shift.
MIN_VOTES = 4
MAX_CHANCE = 1e-3  # That unrelated contacts would give as many votes.
MAX_VOTERS = 20_000


@dataclass(frozen=True)
class Places:
    points: np.ndarray
    errors_m: np.ndarray

    def __getitem__(self, which: np.ndarray) -> "Places":
        return Places(self.points[which], self.errors_m[which])


def candidates(old: Places, new: Places) -> np.ndarray:
    """Rows of an old and a new index whose distance the two errors allow."""
    if not (len(old.points) and len(new.points)):
        return np.empty((0, 2), int)
    # Each side is searched with its own errors, so that one vague contact does not pair everything with everything.
    found = [
        shapely.STRtree(shapely.points(other.points)).query(
            shapely.points(own.points), "dwithin", 2**0.5 * own.errors_m
        )
        for own, other in ((old, new), (new, old))
    ]
    pairs = np.unique(np.vstack([found[0].T, found[1][::-1].T]), axis=0)
    apart_m = np.hypot(*(new.points[pairs[:, 1]] - old.points[pairs[:, 0]]).T)
    return pairs[apart_m <= np.hypot(old.errors_m[pairs[:, 0]], new.errors_m[pairs[:, 1]])]


def shared_shift(old: Places, new: Places, pairs: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The offset that GPS put between the two surveys, and how far a pair may differ from it, if the pairs show one."""
    voters = pairs[:: 1 + len(pairs) // MAX_VOTERS]
    if len(voters) < MIN_VOTES:
        return None
    offsets = new.points[voters[:, 1]] - old.points[voters[:, 0]]
    votes = KDTree(offsets).query_ball_point(offsets, AGREEMENT_M, return_length=True)
    apart_m = np.hypot(*(offsets - offsets[votes.argmax()]).T)
    agreeing = offsets[apart_m <= AGREEMENT_M]
    reach_m = max(float(np.median(np.hypot(old.errors_m[voters[:, 0]], new.errors_m[voters[:, 1]]))), AGREEMENT_M)
    by_chance = len(offsets) * (AGREEMENT_M / reach_m) ** 2
    if len(agreeing) < MIN_VOTES or pdtrc(len(agreeing) - 2, by_chance) * len(offsets) > MAX_CHANCE:
        return None
    shift = np.median(agreeing, axis=0)
    return shift, max(AGREEMENT_M, 3 * float(np.median(np.hypot(*(agreeing - shift).T))))


def nearest_first(pairs: np.ndarray, distances_m: np.ndarray, taken: dict[int, int]) -> None:
    """Add to `taken`, which maps new indices to old ones, so that no contact is in two pairs."""
    used = set(taken.values())
    for old, new in pairs[np.argsort(distances_m, kind="stable")].tolist():
        if old not in used and new not in taken:
            taken[new] = old
            used.add(old)
