"""Pairing the contacts of two flights or surveys by their positions, and finding the GPS shift between them."""

from dataclasses import dataclass

import numpy as np
import scipy
import shapely

# Pairs whose offsets differ by less than one of these vote for one shift. Well-aligned flights meet the first.
AGREEMENTS_M = (0.15, 0.3, 0.5)
MIN_VOTES = 3
MAX_CHANCE = 0.03  # That unrelated contacts would give as many votes.
MAX_RIVAL_SHARE = 0.65  # Mines in even rows agree on several shifts. Then none is trusted.
MAX_VOTERS = 20_000
SAME_OFFSET_M = 0.02  # Offsets this near have their votes counted once, as thousands may agree.
AROUND_M = 2.0  # The offsets this near to a shift show how many chance would put there.


@dataclass(frozen=True)
class Places:
    """Positions (n, 2) and their 95 % radii (n,), in metres."""

    points: np.ndarray
    errors_m: np.ndarray


def candidates(old: Places, new: Places) -> np.ndarray:
    """Rows (pairs, 2) of an old and a new index whose distance the two errors allow."""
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
    """The offset (2,) from the old places to the new, and how far a pair may differ from it, if the pairs show one."""
    voters = pairs[:: 1 + len(pairs) // MAX_VOTERS]
    if len(voters) < MIN_VOTES:
        return None
    offsets = new.points[voters[:, 1]] - old.points[voters[:, 0]]
    reach_m = float(np.median(np.hypot(old.errors_m[voters[:, 0]], new.errors_m[voters[:, 1]])))
    widest_m = max(AGREEMENTS_M)
    tree = scipy.spatial.KDTree(offsets)
    _, counted, alike = np.unique((offsets // SAME_OFFSET_M) @ (1, 1j), return_index=True, return_inverse=True)
    for agreement_m in AGREEMENTS_M:
        votes = tree.query_ball_point(offsets[counted], agreement_m, return_length=True)[alike]
        apart_m = np.hypot(*(offsets - offsets[votes.argmax()]).T)
        by_chance = _chance_density(offsets, apart_m, max(reach_m, widest_m)) * np.pi * agreement_m**2
        chance = scipy.special.pdtrc(max(votes.max() - 2, 0), by_chance) * len(offsets) * len(AGREEMENTS_M)
        rival = votes[apart_m > widest_m + agreement_m / 2].max(initial=0)
        if votes.max() >= MIN_VOTES and chance <= MAX_CHANCE and rival < MAX_RIVAL_SHARE * votes.max():
            agreeing = offsets[apart_m <= widest_m]
            shift = np.median(agreeing, axis=0)
            return shift, max(widest_m, 3 * float(np.median(np.hypot(*(agreeing - shift).T))))
    return None


def _chance_density(offsets: np.ndarray, from_peak_m: np.ndarray, reach_m: float) -> float:
    """How many offsets to a square metre unrelated contacts give near the peak.

    They are not spread evenly: where two flights only touch, all of them point across the edge, and most are long.
    """
    others = offsets[from_peak_m > max(AGREEMENTS_M)]
    around = offsets[(from_peak_m > max(AGREEMENTS_M)) & (from_peak_m <= AROUND_M)]
    evenly = len(offsets) / (np.pi * reach_m**2)
    if not len(around):
        return evenly
    neighbours = scipy.spatial.KDTree(others).query_ball_point(around, AROUND_M / 2, return_length=True)
    return max(evenly, float(neighbours.max()) / (np.pi * (AROUND_M / 2) ** 2))


def nearest_first(pairs: np.ndarray, distances_m: np.ndarray, taken: dict[int, int]) -> None:
    """Add to `taken`, which maps new indices to old ones, so that no contact is in two pairs."""
    used = set(taken.values())
    for old, new in pairs[np.argsort(distances_m, kind="stable")].tolist():
        if old not in used and new not in taken:
            taken[new] = old
            used.add(old)
