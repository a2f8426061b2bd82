"""Fusing the sightings of one object, in several images, into one contact."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..survey.records import Contact, Coverage, Fix, Sighting, Status

GATE = 13.8  # Chi-squared with two degrees of freedom: 999 true pairs in 1,000 pass.
CENTRE_M = 0.04  # The spread between the centres of two boxes round one small object.
# The same for a large object, as a share of its length. At the GATE, one box's centre lies on the other's edge.
CENTRE_SHARE = 0.5 / GATE**0.5
# Farther apart than this, two sightings stay two contacts: a duplicate is safer than two mines marked as one.
MAX_APART_M = 4.0
NEIGHBOURS = 48
NORMAL_95 = 2.448  # The radius that holds 95 % of a round normal error, in its standard deviations.

Distinct = Callable[[Sighting, Sighting], bool]


def in_one_image(one: Sighting, other: Sighting) -> bool:
    """Two boxes in one image are two objects, however close."""
    return one.source == other.source


@dataclass
class _Group:
    sightings: list[Sighting]
    position: np.ndarray
    draws: np.ndarray
    weight: float


def radius_95(draws: np.ndarray) -> float:
    """The radius of the circle that holds 95 % of a normal error with the draws' covariance."""
    small, large = np.sqrt(np.linalg.eigvalsh(draws.T @ draws / len(draws)).clip(1e-12))
    # Runs from 1.96 for an error along a line to 2.45 for a round one; within 1 % between.
    return float(large * (1.96 + 0.488 * (small / large) ** 3))


def _centre_m(one: Sighting, other: Sighting) -> float:
    """The spread between their centres, if they are one object.

    Of one class, the shorter box may show only a part. Of two, it may be a small mine beside a large object.
    """
    lengths_m = [seen.fix.length_m if seen.fix else 0 for seen in (one, other)]
    return max(CENTRE_M, CENTRE_SHARE * (max(lengths_m) if one.kind == other.kind else min(lengths_m)))


def _surprise(offsets: np.ndarray, draws: np.ndarray, centres_m: np.ndarray | float) -> np.ndarray:
    """The squared Mahalanobis length of each offset (..., 2), given draws of its error and its `_centre_m`."""
    of_boxes = np.multiply.outer(np.square(centres_m), np.eye(2))
    covariance = np.swapaxes(draws, -1, -2) @ draws / draws.shape[-2] + of_boxes
    return np.asarray((offsets * np.linalg.solve(covariance, offsets[..., None])[..., 0]).sum(axis=-1))


def _candidate_pairs(placed: list[tuple[Sighting, Fix]]) -> list[list[int]]:
    """Pairs that could be one object, nearest first."""
    positions = np.array([fix.position for _, fix in placed])
    draws = np.array([fix.draws for _, fix in placed])
    distances, near = KDTree(positions).query(positions, NEIGHBOURS, distance_upper_bound=MAX_APART_M)
    first, rank = np.nonzero(np.isfinite(distances))
    pairs = np.unique(np.sort(np.c_[first, near[first, rank]]), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    offsets = positions[pairs[:, 0]] - positions[pairs[:, 1]]
    centres_m = np.array([_centre_m(placed[one][0], placed[other][0]) for one, other in pairs.tolist()])
    likely = np.zeros(len(pairs), bool)
    for start in range(0, len(pairs), 2048):
        part = slice(start, start + 2048)
        likely[part] = _surprise(offsets[part], draws[pairs[part, 0]] - draws[pairs[part, 1]], centres_m[part]) < GATE
    return list(pairs[likely][np.argsort(np.hypot(*offsets[likely].T), kind="stable")].tolist())


def _group(placed: list[tuple[Sighting, Fix]], distinct: Distinct) -> list[_Group]:
    groups = [_Group([sighting], fix.position, fix.draws, fix.own_m**-2) for sighting, fix in placed]
    owner = list(range(len(groups)))

    def root(index: int) -> int:
        while owner[index] != index:
            index = owner[index]
        return index

    for pair in _candidate_pairs(placed):
        keep, drop = sorted(map(root, pair))
        one = groups[keep]
        other = groups[drop]
        if keep == drop or any(distinct(ours, theirs) for ours in one.sightings for theirs in other.sightings):
            continue
        centre_m = _centre_m(placed[pair[0]][0], placed[pair[1]][0])
        if _surprise(one.position - other.position, one.draws - other.draws, centre_m) < GATE:
            share = other.weight / (one.weight + other.weight)
            one.position = one.position + share * (other.position - one.position)
            one.draws = one.draws + share * (other.draws - one.draws)
            one.weight += other.weight
            one.sightings += other.sightings
            owner[drop] = keep
    return [group for index, group in enumerate(groups) if owner[index] == index]


def agreed_score(scores: list[float], chances: int) -> float:
    """Rises with each image that agrees, and falls with each that showed the spot and saw nothing.

    Views of one leaf look alike, so n views count as the square root of n independent ones.
    """
    views = len(scores)
    doubt = float(np.prod(1 - np.array(scores))) ** (views**-0.5)
    return (1 - doubt) * (views + 1) / (chances + 1)


def fuse(sightings: list[Sighting], coverage: list[Coverage], distinct: Distinct = in_one_image) -> list[Contact]:
    """Every sighting ends in exactly one contact. Contacts come best first.

    Views that disagree on the class are still one contact. Two sightings that are `distinct` are never fused.
    """
    imaged = [item for item in coverage if item.status is Status.IMAGED]
    footprints = shapely.STRtree([item.footprint for item in imaged])
    contacts = []
    placed = []
    for sighting in sightings:
        if not (fix := sighting.fix):
            contacts.append(Contact([sighting], sighting.score, 1))
        elif fix.slack_m:
            contacts.append(Contact([sighting], sighting.score, 1, fix.position, radius_95(fix.draws) + fix.slack_m))
        else:
            placed.append((sighting, fix))
    for group in _group(placed, distinct) if placed else []:
        showing = footprints.query(shapely.Point(group.position), "intersects")
        chances = len({imaged[index].source for index in showing} | {seen.source for seen in group.sightings})
        chances = max(chances, len(group.sightings))  # A source may pass over the spot more than once.
        members = sorted(group.sightings, key=lambda seen: -seen.certainty)
        # The circle takes in every sighting, in case two of them were different objects after all.
        farthest = max(float(np.hypot(*seen.fix.position - group.position)) for seen in members if seen.fix)
        score = agreed_score([seen.certainty for seen in members], chances)
        contacts.append(Contact(members, score, chances, group.position, max(radius_95(group.draws), farthest)))
    return sorted(contacts, key=lambda contact: (-round(contact.certainty, 4), contact.sightings[0].source))
