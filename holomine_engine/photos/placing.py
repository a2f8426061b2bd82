"""Placing a folder's photos: each source is checked against the others, and each photo says what bears it out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ..language import tr
from ..work.progress import Progress
from .alignment.adjustment import Shared, standard_draws
from .alignment.features import Features
from .alignment.gps_checks import check_gps, position_of
from .alignment.matching import Ends, in_sequence, match_pairs, neighbours
from .alignment.patches import Alignment
from .alignment.relief import Ground, measure_ground
from .alignment.start import MAX_SCALE_ERROR, blocks_of, scale_error, starting_views
from .alignment.tilt_checks import align_checking_tilt
from .control import ControlPoint, control_report, fit_control
from .heights import Basis, Height, unverified_error_m
from .priors import COMPASS_BIAS_RAD, UNKNOWN_ANGLE_RAD, Prior
from .view import ADJUSTABLE, EAST, LEVEL, NORTH, TURN, UP, View

MAX_POSITION_ERROR_M = 100.0  # A standard deviation. A circle wider than this would send nobody anywhere useful.
SURE_OVERLAP = 0.5  # Photos that share this much of their ground match, if it has any detail.
ENOUGH_FEATURES = 200
UNMATCHED_HEIGHT_ERROR = 0.4  # As a share, where photos that should overlap do not.
WRONG_HEIGHT = 0.2  # As a share of the tag.
UNMEASURED_SLOPE = 0.08
TALL_CROP_M = (1.0, 4.0)  # What is taller than this is a wood, which other signs show, or a wrong height.
WHOLLY_RAISED = 0.9  # The share of a block's photos. A hill comes down to the take-off point's level somewhere.


@dataclass(frozen=True)
class Placement:
    """Where one photo lies, and what bears that out."""

    prior: Prior
    view: View | None  # None: it cannot be placed, and the prior's remarks say why.
    doubt: str | None = None  # Why its scale is not verified, if it is not.
    block: int | None = None  # The same for photos that are aligned with each other.
    ground: Ground | None = None
    is_unmatched: bool = False  # By its tags it overlaps other photos, but it matches none.
    is_raised: bool = False  # What it shows is higher than its tags put the ground, by as much as a tall crop is.
    is_raised_off_ground: bool = False  # And neither a terrain model nor the rest of its block shows a hill there.

    @property
    def may_be_nearer(self) -> bool:
        """Whether the ground is probably much nearer than its height says."""
        return self.is_unmatched and self.doubt is not None


@dataclass(frozen=True)
class Placing:
    """Every photo's placement, and lines for the job's summary."""

    placements: list[Placement]
    notes: list[str]
    warnings: list[str]


def place_photos(
    priors: list[Prior], features_of: Callable[[int], Features] | None, control: list[ControlPoint], progress: Progress
) -> Placing:
    """Without `features_of`, which gives the features of the photo at an index, photos are not aligned."""
    rng = np.random.default_rng(0)
    tried: set[Ends] = set()
    if features_of:
        priors, alignment, tried = _match_and_align(priors, features_of, rng, progress)
    else:
        priors = check_gps(priors, [])[0]
        alignment = Alignment({}, [], Shared())
    unmatched = _should_have_matched(priors, tried, alignment, features_of) if features_of else set()
    flights = _flight_errors(priors, alignment.shared, rng)
    guessed = _heights_from_neighbours(priors, alignment.views)
    views = [
        alignment.views.get(index)
        or _by_tags(guessed.get(index, prior), *flights[prior.flight], index in unmatched, rng)
        for index, prior in enumerate(priors)
    ]

    def on_measured_ground(views: list[View]) -> tuple[list[View], dict[int, Ground]]:
        if not alignment.pairs:
            return views, {}
        laid, grounds = measure_ground({index: views[index] for index in alignment.views}, alignment.pairs, priors)
        return [laid.get(index, view) for index, view in enumerate(views)], grounds

    progress.update(0.9, tr("Measuring the ground"))
    laid, grounds = on_measured_ground(views)
    notes = [_aligned_note(len(alignment.views), len(priors))] if features_of else []
    warnings: list[str] = []
    if control:
        fit = fit_control(control, laid, rng)
        laid, grounds = on_measured_ground([fit.applied_to(view) for view in views])
        lines, warnings = control_report(fit, laid)
        notes += lines

    placements = [
        _alone(guessed.get(index, prior), laid[index], index in unmatched) for index, prior in enumerate(priors)
    ]
    for number, block in enumerate(blocks_of(len(priors), alignment.pairs)):
        places = np.array([complex(*laid[index].centre[:2]) for index in block])
        error = scale_error([priors[index] for index in block], places)
        raised = [_is_raised(priors[index], laid[index], error) for index in block]
        is_wholly_raised = sum(raised) >= WHOLLY_RAISED * len(block)
        for index, is_raised in zip(block, raised, strict=True):
            has_model = priors[index].height.basis is Basis.TERRAIN
            placements[index] = replace(
                placements[index],
                doubt=None if error < MAX_SCALE_ERROR and index in grounds else placements[index].doubt,
                block=number,
                ground=grounds.get(index),
                is_raised=is_raised,
                is_raised_off_ground=is_raised if has_model else is_wholly_raised,
            )
    return Placing(placements, notes + _height_note(placements), warnings)


def _match_and_align(
    priors: list[Prior], features_of: Callable[[int], Features], rng: np.random.Generator, progress: Progress
) -> tuple[list[Prior], Alignment, set[Ends]]:
    """The priors with their GPS checked, the alignment, and the pairs that were tried."""
    positions = np.array([prior.view.centre[:2] for prior in priors])
    tried = neighbours(priors, positions, np.arange(len(priors))) | {
        (min(ends), max(ends)) for ends in in_sequence(priors)
    }
    pairs = match_pairs(priors, tried, features_of, progress.part(0, 0.45))
    checked, fitting = check_gps(priors, pairs)
    doubted = [index for index, prior in enumerate(checked) if prior.gps.doubted or prior.gps.other is not None]
    if doubted and fitting:
        # GPS hid these photos' true neighbours. Where the matches put them shows which to try.
        for index, view in starting_views(checked, fitting)[1].items():
            positions[index] = view.centre[:2]
        more = neighbours(priors, positions, np.array(doubted)) - tried
        checked, fitting = check_gps(priors, pairs + match_pairs(priors, more, features_of, progress.part(0.45, 0.5)))
    return *align_checking_tilt(checked, fitting, rng, progress.part(0.5, 0.9)), tried


def _should_have_matched(
    priors: list[Prior], tried: set[Ends], alignment: Alignment, features_of: Callable[[int], Features]
) -> set[int]:
    """Photos with detail that match nothing, though by their tags they share much ground with another."""
    suspects = set()
    for first, second in tried:
        one = priors[first]
        short_side_m = one.height.value_m * min(one.view.camera.size) / one.view.camera.focal_px
        if (
            one.view.has_height
            and abs(position_of(one) - position_of(priors[second])) < (1 - SURE_OVERLAP) * short_side_m
        ):
            suspects |= {first, second}
    return {index for index in suspects - set(alignment.views) if len(features_of(index).pixels) >= ENOUGH_FEATURES}


def _heights_from_neighbours(priors: list[Prior], aligned: dict[int, View]) -> dict[int, Prior]:
    """Where the aligned photos near an unaligned one show their height tags to be wrong, its own is likely as wrong."""
    tagged = [index for index in aligned if priors[index].view.has_height]
    if not tagged:
        return {}
    tree = KDTree([aligned[index].centre[:UP] for index in tagged])
    guessed = {}
    for index, prior in enumerate(priors):
        if index in aligned or prior.height.basis is Basis.RANGE_FINDER or not prior.view.has_height:
            continue
        near = [tagged[row] for row in tree.query(prior.view.centre[:UP], list(range(1, min(len(tagged), 4) + 1)))[1]]
        offsets_m = [aligned[n].height_m - priors[n].height.value_m for n in near if priors[n].flight == prior.flight]
        tagged_m = prior.height.value_m
        if offsets_m and abs(offset_m := float(np.median(offsets_m))) > WRONG_HEIGHT * tagged_m:
            height = Height(max(tagged_m + offset_m, tagged_m / 4), Basis.LEVEL_GROUND, 0)
            height = replace(height, shared_error_m=min(abs(offset_m), height.value_m) / 2)
            guessed[index] = replace(prior, height=height, view=prior.view.at_height(height.value_m))
    return guessed


def _flight_errors(
    priors: list[Prior], shared: Shared, rng: np.random.Generator
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each flight: its shift east and north, and (4, DRAWS) errors of that, of its compass and of its heights.

    Those of the heights have a spread of 1.
    """
    widest_m: dict[int, float] = {}
    for prior in priors:
        widest_m[prior.flight] = max(widest_m.get(prior.flight, 0), prior.gps.shared_m)
    errors = {}
    for flight, shared_m in widest_m.items():
        draws = standard_draws(4, rng) * np.array([shared_m, shared_m, COMPASS_BIAS_RAD, 1])[:, None]
        if flight in shared.shifts:
            draws[:UP] = shared.shift_draws[flight][:UP]
        errors[flight] = (shared.shifts.get(flight, np.zeros(UP))[:UP], draws)
    return errors


def _by_tags(prior: Prior, shift: np.ndarray, flight: np.ndarray, unmatched: bool, rng: np.random.Generator) -> View:
    """The view of a photo that no match ties to another, with the errors of its tags."""
    height = prior.height
    shared_m = math.hypot(unverified_error_m(height), height.value_m * prior.view.camera.focal_error)
    if unmatched and height.basis not in (Basis.USER, Basis.RANGE_FINDER):
        shared_m = max(shared_m, UNMATCHED_HEIGHT_ERROR * height.value_m)
    slope = UNMEASURED_SLOPE / 3 if prior.view.terrain else UNMEASURED_SLOPE
    tilt_rad = prior.view.tilt_error_rad
    yaw_rad = prior.yaw_error_rad or UNKNOWN_ANGLE_RAD
    errors = [prior.gps.own_m, prior.gps.own_m, 0, tilt_rad, tilt_rad, yaw_rad, prior.own_height_error_m, slope, slope]
    draws = standard_draws(ADJUSTABLE, rng) * np.array(errors)[:, None]
    draws[[EAST, NORTH, TURN, LEVEL]] += flight * np.array([1, 1, 1, shared_m])[:, None]
    view = replace(
        prior.view,
        centre=prior.view.centre + np.array([*shift, 0]),
        is_adrift=prior.gps.doubted and prior.gps.own_m > 2,
    )
    return view.with_errors(draws.T)


def _alone(prior: Prior, view: View, unmatched: bool) -> Placement:
    """The photo's placement, if no other photo bore its scale out."""
    if view.draws[:, :UP].std() > MAX_POSITION_ERROR_M:
        return Placement(prior, None)
    basis = prior.height.basis
    if basis in (Basis.USER, Basis.RANGE_FINDER) or (basis.is_evidence and not unmatched):
        return Placement(prior, view, is_unmatched=unmatched)
    if unmatched:
        doubt = tr(
            "Not verified: by its tags it overlaps other photos, but it matches none. The ground may be much nearer "
            "than {value_m:.1f} m, with gaps between the photos.",
            value_m=prior.height.value_m,
        )
    else:
        doubt = tr(
            "Not verified: nothing bears out its height of {height_m:.1f} m. Give overlapping photos, the flight "
            "height, or a terrain model and the take-off elevation.",
            height_m=view.height_m,
        )
    return Placement(prior, view, doubt, is_unmatched=unmatched)


def _is_raised(prior: Prior, view: View, scale_error: float) -> bool:
    """`scale_error` is that of the scale that GPS and the matches give, as a share."""
    height = prior.height
    error_m = math.hypot(height.shared_error_m, view.height_m * math.hypot(scale_error, view.camera.focal_error))
    is_ground = height.basis in (Basis.TERRAIN, Basis.LEVEL_GROUND, Basis.USER)
    return is_ground and max(TALL_CROP_M[0], 2 * error_m) < height.value_m - view.height_m < TALL_CROP_M[1]


def _aligned_note(tied: int, total: int) -> str:
    rest = " " + tr("The rest are placed by their tags alone.") if tied < total else ""
    return tr("Aligned {tied} of {photos:# photo|# photos}.", tied=tied, photos=total) + rest


def _height_note(placements: list[Placement]) -> list[str]:
    heights = np.array([
        (own.view.height_m, own.prior.height.value_m)
        for own in placements
        if own.view and own.block is not None and own.prior.view.has_height
    ]).reshape(-1, 2)  # fmt: skip
    wrong = heights[abs(heights[:, 0] / heights[:, 1] - 1) > WRONG_HEIGHT]
    if not len(wrong):
        return []
    measured_m, stated_m = np.median(wrong, axis=0)
    return [
        tr(
            "Matches corrected the height of {photos:# photo|# photos}, typically from {stated_m:.1f} m to "
            "{measured_m:.1f} m.",
            photos=len(wrong),
            stated_m=stated_m,
            measured_m=measured_m,
        )
    ]
