"""Checking each GPS position against the tags' other position, the time, and the motion between photos."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from ...detection.fusion import NORMAL_95
from ...language import tr
from ..priors import Prior
from .matching import Pair, in_sequence

SAME_PLACE_M = 0.002  # A working receiver never repeats itself this closely, even in a hover.
STILL_M = 0.5  # Photos that a match puts this near each other were taken in a hover.
USUAL_SPEED_M_S = 5.0  # Of a survey flight whose own speed is not known.
USUAL_INTERVAL_S = 2.0
KINK = 1.1  # A kink counts from this many times the noise that a step is allowed.
LOST_M = 1e4  # The error of a position that says nothing.
# A drone that follows a hillside may be anywhere between these heights, whatever its height above take-off.
LOWEST_M = 3.0
HIGHEST_M = 25.0


def position_of(prior: Prior) -> complex:
    """East + i north, in metres."""
    return complex(*prior.view.centre[:2])


def _distance_by_match(priors: list[Prior], pair: Pair) -> float:
    return abs(pair.shift) * priors[pair.first].height.value_m


def _distance_by_gps(priors: list[Prior], first: int, second: int) -> float:
    return abs(position_of(priors[first]) - position_of(priors[second]))


def _interval_s(earlier: Prior, later: Prior) -> float:
    if earlier.time_s is None or later.time_s is None:
        return USUAL_INTERVAL_S
    return max(later.time_s - earlier.time_s, 0.5)  # Tags give whole seconds.


def _with_gps(prior: Prior, remark: str | None, **changes: Any) -> Prior:
    return replace(prior, gps=replace(prior.gps, **changes), remarks=prior.remarks + ((remark,) if remark else ()))


def check_gps(priors: list[Prior], pairs: list[Pair]) -> tuple[list[Prior], list[Pair]]:
    """Priors whose GPS errors are as wide as the evidence asks, and the pairs that GPS does not rule out."""
    priors = _choose_source(priors, pairs)
    priors = _doubt_frozen(priors, pairs)
    priors = _doubt_jumps(priors, pairs)
    sharing = Counter(position_of(prior) for prior in priors)
    for index, prior in enumerate(priors):
        if (step_m := prior.gps.rounding_m) > 2:
            remark = tr("Its GPS position is rounded to {step_m:.0f} m.", step_m=step_m)
            priors[index] = _with_gps(prior, remark, repeats=sharing[position_of(prior)], doubted=True)
    return priors, [pair for pair in pairs if not _contradicts_gps(priors, pair)]


def _choose_source(priors: list[Prior], pairs: list[Pair]) -> list[Prior]:
    """Where EXIF and XMP disagree, take the one that moves as the photos do. Failing that, allow for both."""
    priors = list(priors)
    for flight in {prior.flight for prior in priors if prior.gps.other is not None}:
        members = [index for index, prior in enumerate(priors) if prior.flight == flight]
        in_exif = {index: position_of(priors[index]) for index in members}
        in_xmp = {n: in_exif[n] if (other := priors[n].gps.other) is None else complex(*other) for n in members}
        own_pairs = [pair for pair in pairs if pair.first in in_exif and pair.second in in_exif]
        exif_misfit, xmp_misfit = (_misfit(source, own_pairs) for source in (in_exif, in_xmp))
        # A source that never moves is not borne out either.
        exif_places, xmp_places = (len(set(source.values())) for source in (in_exif, in_xmp))
        take_xmp = exif_misfit > 2 * xmp_misfit + 0.1 or xmp_places > 2 * exif_places
        take_exif = xmp_misfit > 2 * exif_misfit + 0.1 or exif_places > 2 * xmp_places
        apart_m = {index: min(abs(in_exif[index] - in_xmp[index]), LOST_M) for index in members}
        usual_m = float(np.nan_to_num(np.median(list(apart_m.values())), nan=LOST_M))
        steady_m = _steady_offset_m(np.array([(in_exif[index], in_xmp[index]) for index in members]))
        for index in (index for index in members if priors[index].gps.other is not None):
            prior = priors[index]
            distance_m = apart_m[index]
            if take_xmp == take_exif:
                priors[index] = _with_gps(
                    prior,
                    tr(
                        "Its EXIF and XMP positions are {distance_m:,.1f} m apart, and its error allows for both.",
                        distance_m=distance_m,
                    ),
                    own_m=prior.gps.own_m + max(apart_m[index] - usual_m, 0) / NORMAL_95,
                    shared_m=prior.gps.shared_m + usual_m / NORMAL_95,
                )
                continue
            if take_xmp:
                centre = np.array([in_xmp[index].real, in_xmp[index].imag, prior.view.centre[2]])
                prior = replace(prior, view=replace(prior.view, centre=centre).at_height(prior.height.value_m))
            remark = tr(
                "Its EXIF and XMP positions are {distance_m:,.1f} m apart. The flight's motion bears out {tag}.",
                distance_m=distance_m,
                tag="XMP" if take_xmp else "EXIF",
            )
            priors[index] = _with_gps(
                prior,
                remark,
                rounding_m=0 if take_xmp else prior.gps.rounding_m,
                shared_m=prior.gps.shared_m + steady_m / NORMAL_95,
            )
    return priors


def _steady_offset_m(places: np.ndarray) -> float:
    """How far apart two sources, (photos, 2), are while they move alike. Motion cannot choose between them there."""
    steps = np.diff(places, axis=0)
    alike = (abs(steps[:, 0]) > 2 * STILL_M) & (abs(steps[:, 0] - steps[:, 1]) < STILL_M / 2)
    apart_m = abs(places[1:, 0] - places[1:, 1])[alike]
    return min(float(apart_m.min()), LOST_M) if len(apart_m) >= 2 else 0.0


def _misfit(positions: dict[int, complex], pairs: list[Pair]) -> float:
    """How badly the distances between positions follow those between matched photos, at any scale. From 0 to 1."""
    if len(pairs) < 3:
        return 0.0
    by_gps = np.array([abs(positions[pair.first] - positions[pair.second]) for pair in pairs])
    by_match = np.array([abs(pair.shift) for pair in pairs])
    cosine = by_gps @ by_match / (np.linalg.norm(by_gps) * np.linalg.norm(by_match) + 1e-12)
    return math.sqrt(max(1 - cosine**2, 0))


def _doubt_frozen(priors: list[Prior], pairs: list[Pair]) -> list[Prior]:
    """A position that stays while the picture moves is an old one. The drone has flown on for all that time."""
    by_match_m = {frozenset((pair.first, pair.second)): _distance_by_match(priors, pair) for pair in pairs}
    sequence = in_sequence(priors)
    frozen = []
    speeds = defaultdict(list)
    for earlier, later in sequence:
        by_gps_m = _distance_by_gps(priors, earlier, later)
        moved_m = by_match_m.get(frozenset((earlier, later)))
        if moved_m is None:
            is_frozen = by_gps_m < SAME_PLACE_M and priors[later].time_s != priors[earlier].time_s
        else:
            is_frozen = moved_m > STILL_M and by_gps_m < max(min(0.1 * moved_m, 0.3), SAME_PLACE_M)
        if is_frozen:
            frozen.append((earlier, later))
        if moved_m or not is_frozen:
            speeds[priors[later].flight].append((moved_m or by_gps_m) / _interval_s(priors[earlier], priors[later]))

    fastest = {flight: float(np.quantile(own, 0.8)) for flight, own in speeds.items()}
    start_of: dict[int, int] = {}
    flown_m: dict[int, float] = defaultdict(float)
    for earlier, later in frozen:
        start_of[later] = start_of.get(earlier, earlier)
        speed = fastest.get(priors[later].flight) or USUAL_SPEED_M_S
        flown_m[later] = flown_m[earlier] + speed * _interval_s(priors[earlier], priors[later])
    lengths = Counter(start_of.values())
    has_predecessor = {later for _, later in sequence}

    priors = list(priors)
    for index, start in (start_of | {start: start for start in lengths}).items():
        prior = priors[index]
        if flown_m[index] < 2 * prior.gps.rounding_m + 1e-9 and (prior.gps.rounding_m or start in has_predecessor):
            continue  # Rounding explains it, or it is the last good position.
        # A position that is frozen from the first photo on may be of any age, unless it is soon renewed.
        is_dated = start in has_predecessor or (lengths[start] < 4 and lengths[start] + 1 < len(priors))
        own_m = math.hypot(prior.gps.own_m, flown_m[index] / 2) if is_dated else LOST_M
        remark = tr("Its GPS position is frozen: it stays the same while the drone moves.")
        priors[index] = _with_gps(prior, remark, own_m=own_m, repeats=lengths[start], doubted=True)
    return priors


def _doubt_jumps(priors: list[Prior], pairs: list[Pair]) -> list[Prior]:
    """A position can jump off the flight's path, for one photo or many. Most photos are taken to be on the path."""
    by_match_m = {frozenset((pair.first, pair.second)): _distance_by_match(priors, pair) for pair in pairs}
    steps_of = defaultdict(list)
    for earlier, later in in_sequence(priors):
        steps_of[priors[later].flight].append((earlier, later))
    checked = list(priors)
    for steps in (steps for steps in steps_of.values() if len(steps) >= 4):
        jumps = _jumps(priors, steps, np.array([by_match_m.get(frozenset(step), np.nan) for step in steps]))
        if not jumps.any():
            continue
        photos = [steps[0][0], *(later for _, later in steps)]
        offsets = np.r_[0, np.cumsum(jumps)]
        values, counts = np.unique(offsets, return_counts=True)
        # A jump also holds the step that the drone did fly, so one back does not quite undo one away.
        same_m = abs(jumps[jumps != 0]).min() / 2
        usual = values[((abs(values[:, None] - values) < same_m) @ counts).argmax()]
        away_m = abs(offsets - usual)
        is_off = away_m > same_m
        for index, distance_m, off in zip(photos, away_m, is_off, strict=True):
            if off:
                remark = tr(
                    "Its GPS position jumps about {distance_m:,.0f} m off the flight's path.", distance_m=distance_m
                )
                checked[index] = _with_gps(
                    checked[index], remark, own_m=distance_m / 1.7, repeats=is_off.sum(), doubted=True
                )
            if is_off.mean() > 0.3:  # Then the other photos may be the wrong ones.
                shared_m = priors[index].gps.shared_m + np.median(away_m[is_off]) / NORMAL_95
                checked[index] = _with_gps(checked[index], None, shared_m=shared_m)
    return checked


def _jumps(priors: list[Prior], steps: list[tuple[int, int]], by_match_m: np.ndarray) -> np.ndarray:
    """GPS's move at each step, as east + i north, where that is far more than the match or the time allows. Else 0."""
    moves = np.array([position_of(priors[later]) - position_of(priors[earlier]) for earlier, later in steps])
    intervals_s = np.array([_interval_s(priors[earlier], priors[later]) for earlier, later in steps])
    allowed_m = np.full(len(steps), np.inf)
    if priors[steps[0][0]].time_s is not None:
        allowed_m = max(2 * np.quantile(abs(moves) / intervals_s, 0.75), 3) * (intervals_s + 1)
    if (moved := by_match_m > STILL_M).sum() >= 3:
        scale = max(np.median(abs(moves[moved]) / by_match_m[moved]), 1)
        allowed_m[moved] = 2 * scale * by_match_m[moved]
    noise_m = np.array([4 * math.hypot(priors[earlier].gps.own_m, priors[later].gps.own_m) for earlier, later in steps])
    is_sound = [not (priors[earlier].gps.doubted or priors[later].gps.rounding_m > 2) for earlier, later in steps]
    # Where no match checks a step, a smaller jump still shows as a kink in a straight line.
    kinks = _kinks(moves, intervals_s, KINK * noise_m) * np.isnan(by_match_m)
    return np.asarray(np.where(abs(moves) > allowed_m + noise_m, moves, kinks) * is_sound)


def _kinks(moves: np.ndarray, intervals_s: np.ndarray, noise_m: np.ndarray) -> np.ndarray:
    """How far each move is off a flight line that goes on alike before it and after it. Else 0.

    One photo that is off the line spoils two moves, which together are right.
    """
    kinks = np.zeros(len(moves), complex)
    along = np.exp(0.5j * np.angle(np.sum(moves**2 / (abs(moves) ** 2 + 1e-9))))  # Most moves go this way, or back.
    for length in (1, 2):
        for first in range(1, len(moves) - length):
            before = moves[first - 1]
            after = moves[first + length]
            usual = (before + after) / 2
            between = slice(first, first + length)
            is_on_line = (
                abs(before - after) < min(noise_m[first], abs(usual)) and abs((usual / along).imag) < abs(usual) / 2
            )
            if not is_on_line or (length > 1 and abs(moves[between].sum() - length * usual) > noise_m[first]):
                continue
            if length == 1 and _flies_back(moves[: first + 1], usual):
                continue
            # The drone may have paused, or a photo may be missing.
            farthest = np.maximum(intervals_s[between] / intervals_s[[first - 1, first + length]].min(), 1)
            off = moves[between] - usual * (moves[between] / usual).real.clip(0, farthest)
            if abs(off).max() > noise_m[first]:
                kinks[between] = moves[between] - usual
    return kinks


def _flies_back(moves: np.ndarray, usual: complex) -> bool:
    """Whether the last move returns to the start of its line, as when every line is flown the same way."""
    steps = (moves / usual).real[::-1]
    line = np.cumprod(abs(steps[1:] - 1) < 0.5).astype(bool)
    return bool(line.sum() > 1 and abs(steps[0] + steps[1:][line].sum()) < 0.5)


def _contradicts_gps(priors: list[Prior], pair: Pair) -> bool:
    """Repeating ground, such as crop rows, can match between photos that GPS puts far from where the match does."""
    first = priors[pair.first]
    second = priors[pair.second]
    by_gps_m = _distance_by_gps(priors, pair.first, pair.second)
    slack_m = 4 * math.hypot(first.gps.own_m, second.gps.own_m) + 3 * first.view.tilt_error_rad * first.height.value_m
    if first.flight != second.flight:
        slack_m += 6 * first.gps.shared_m
    # The height can be wrong by a factor of four, and by far more if the tags give none.
    factor = 4 if first.view.has_height else 30
    farthest_m = abs(pair.shift) * max(first.height.value_m * factor, HIGHEST_M)
    nearest_m = abs(pair.shift) * min(first.height.value_m / factor, LOWEST_M)
    return not nearest_m - slack_m / factor <= by_gps_m <= farthest_m + slack_m
