"""Surveyed control points: reading them as the user types them, and moving the flight onto them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..geometry.geodesy import WGS84, convert
from ..language import tr
from ..survey.control_text import lines_of, parse_point
from ..survey.records import DRAWS
from .alignment.adjustment import standard_draws
from .folder import Photo
from .priors import Prior
from .view import View

CONTROL_M = 0.05  # A standard deviation, east and north each.
MAX_POINTS = 40
MAX_SHIFT_M = 25  # Beyond its photo's own error. More than this is a typing error, not a GPS error.
BLUNDER = 25.0  # Chi-squared with two degrees of freedom.
UNLIKELY_SHIFT = 9.2  # The same. Tags are so far off in one flight of a hundred.
SAME_MARK_M = 1.0
DOUBT_SHARE = 0.6  # Of a move, as a standard deviation. The 95 % circle then holds the place before the move.


@dataclass(frozen=True)
class ControlPoint:
    """A pixel whose ground is surveyed."""

    name: str  # For messages.
    photo: int
    pixel: np.ndarray
    position: np.ndarray  # East and north.


@dataclass(frozen=True)
class ControlFit:
    """What the control points ask of every view. Arrays have a row for each point, used or not."""

    points: list[ControlPoint]
    used: np.ndarray
    shifts_m: np.ndarray  # (points, 2) from where each pixel landed to its surveyed place.
    checks_m: np.ndarray  # How far each is from where the other points put it.
    weights: np.ndarray  # (DRAWS,) The sum of a view's draws, by these weights, is its change.
    gain: tuple[np.ndarray, np.ndarray]  # Their product takes a view's draws to the part that control removes.
    doubt: np.ndarray | None = None  # (DRAWS,) The share of its change that may be wrong, if the tags contradict it.

    def applied_to(self, view: View) -> View:
        """The view moved onto the control points, with the errors that remain."""
        change = self.weights @ view.draws
        if self.doubt is not None:
            return view.adjusted(change).with_errors(view.draws + np.outer(self.doubt, change))
        draws = view.draws - self.gain[0] @ (self.gain[1] @ view.draws)
        # The same draws show the errors and fit them, which flatters the fit by this much.
        draws *= math.sqrt(DRAWS / (DRAWS - len(self.gain[1])))
        return view.adjusted(change).with_errors(draws)


def read_control(texts: list[str], photos: list[Photo], priors: list[Prior], epsg: int) -> list[ControlPoint]:
    """The points in `texts`, one on each line. `photos` are those with a position, and `priors` theirs."""
    lines = lines_of(texts)
    sources = [photo.source for photo in photos]
    if len(lines) > MAX_POINTS:
        raise InputError(
            tr(
                "There are {lines} control points, and the limit is {max_points}.",
                lines=len(lines),
                max_points=MAX_POINTS,
            )
        )
    names = (
        [tr("Control point {number}", number=number + 1) for number in range(len(lines))]
        if len(lines) > 1
        else [tr("The control point")]
    )
    return [_read_point(line, name, sources, priors, epsg) for line, name in zip(lines, names, strict=False)]


def _read_point(text: str, name: str, sources: list[str], priors: list[Prior], epsg: int) -> ControlPoint:
    picked = parse_point(text, name)
    photo = picked.photo
    named = [sources.index(source) for source in picked.named_among(sources)]
    if len(named) != 1:
        if named:
            raise InputError(
                tr("{name}'s photo, {photo}, is in several sub-folders: give its path.", name=name, photo=photo)
            )
        raise InputError(
            tr("{name}'s photo, {photo}, is not among the photos that have a position.", name=name, photo=photo)
        )
    view = priors[named[0]].view
    width, height = view.camera.size
    pixel = np.array([picked.x_px, picked.y_px])
    if not ((pixel >= 0) & (pixel <= (width, height))).all():
        raise InputError(
            tr(
                "{name}'s pixel ({x:g}, {y:g}) is outside {photo}, which is {width} x {height}.",
                name=name,
                x=pixel[0],
                y=pixel[1],
                photo=photo,
                width=width,
                height=height,
            )
        )
    position = convert([picked.lon, picked.lat], WGS84, epsg)
    if not (away_m := np.hypot(*(position - view.centre[:2]))) < 2000:
        raise InputError(
            tr(
                "{name} is {away_km:,.0f} km from where {photo} was taken. Give longitude first, then latitude.",
                name=name,
                away_km=away_m / 1000,
                photo=photo,
            )
        )
    return ControlPoint(name, named[0], pixel, position)


def miss_of(point: ControlPoint, view: View) -> np.ndarray:
    """Metres east and north, from where the point's pixel lands to its surveyed place."""
    return np.asarray(point.position - view.to_ground(point.pixel)[0, :2])


def fit_control(points: list[ControlPoint], views: list[View], rng: np.random.Generator) -> ControlFit:
    """The likeliest of the views' errors, given the points. One that the others contradict is left out.

    Draw k of every view belongs to one imagined world, so the draws say how any view moves when a point does.
    This is the update of an ensemble Kalman filter.
    """
    shifts = np.array([miss_of(point, views[point.photo]) for point in points])
    landings = []
    errors = []
    for point, shift in zip(points, shifts, strict=True):
        view = views[point.photo]
        if not (view.has_height and view.has_heading and np.isfinite(shift).all()):
            raise InputError(
                tr("{point} cannot be used: the height or heading of its photo is not known.", point=point.name)
            )
        draws, own_m = view.ground_errors(view.to_ground(point.pixel))
        if (shift_m := float(np.hypot(*shift))) > MAX_SHIFT_M + 3 * draws.std():
            raise InputError(
                tr(
                    "{point} is {shift_m:.0f} m from where its pixel lands. Check the pixel and the coordinates.",
                    point=point.name,
                    shift_m=shift_m,
                )
            )
        landings.append(draws[0])
        errors += [math.hypot(CONTROL_M, own_m[0])] * 2
    landed = np.hstack(landings).astype(float)
    covariance = landed.T @ landed / DRAWS + np.diag(np.square(errors))

    used = np.ones(len(points), bool)
    checks_m = np.zeros(len(points))
    while True:
        rows = used.repeat(2)
        precision = np.linalg.inv(covariance[rows][:, rows])
        pulls = precision @ shifts[used].ravel()
        own = np.einsum("iaib->iab", precision.reshape(used.sum(), 2, -1, 2))
        by_others = np.linalg.solve(own, pulls.reshape(-1, 2, 1))[..., 0]
        checks_m[used] = np.hypot(*by_others.T)
        surprises = (by_others * pulls.reshape(-1, 2)).sum(axis=1)
        if used.sum() == 1 or surprises.max() < BLUNDER:
            break
        if used.sum() == 2:
            first, second = (points[index].name for index in np.flatnonzero(used))
            raise InputError(
                tr(
                    "{first} and {second} disagree by {checks_m:.1f} m. Check their pixels and coordinates, or add a "
                    "third.",
                    first=first,
                    second=second.lower(),
                    checks_m=checks_m[used].min(),
                )
            )
        used[np.flatnonzero(used)[surprises.argmax()]] = False
    noisy = (landed + standard_draws(len(errors), rng).T * errors)[:, rows]
    weights = landed[:, rows] @ pulls / DRAWS
    fit = ControlFit(points, used, shifts, checks_m, weights, (noisy @ precision, landed[:, rows].T / DRAWS))
    # One mark has no other to check it, however many photos show it. A wrong digit looks just like a bad GPS.
    is_one_mark = np.ptp(np.array([point.position for point in points])[used], axis=0).max() < SAME_MARK_M
    if is_one_mark and shifts[used].ravel() @ pulls > UNLIKELY_SHIFT:
        return replace(fit, doubt=DOUBT_SHARE * standard_draws(1, rng)[0])
    return fit


def control_report(fit: ControlFit, views: list[View]) -> tuple[list[str], list[str]]:
    """Lines for the summary, with each point's residual in the final `views`; and warnings."""
    east, north = fit.shifts_m[fit.used].mean(axis=0)
    notes = [
        tr(
            "The {points:control point moved its|control points moved their} flight {east:+.2f} m east and "
            "{north:+.2f} m north.",
            points=len(fit.points),
            east=east,
            north=north,
        )
    ]
    warnings = []
    if fit.doubt is not None:
        warnings.append(
            tr(
                "CHECK THE CONTROL POINT: it is {distance_m:.1f} m from where GPS puts it, which is more than GPS "
                "usually errs. The error circles hold both places until a second mark bears it out.",
                distance_m=math.hypot(east, north),
            )
        )
    for point, used, check_m in zip(fit.points, fit.used, fit.checks_m, strict=True):
        residual_m = np.hypot(*miss_of(point, views[point.photo]))
        if not used:
            warnings.append(
                tr(
                    "{point} was LEFT OUT: it is {residual_m:.2f} m from where the others put it.",
                    point=point.name,
                    residual_m=residual_m,
                )
            )
        elif len(fit.points) > 1:
            notes.append(
                tr(
                    "{point}: residual {residual_m:.2f} m, or {check_m:.2f} m if only the others are used.",
                    point=point.name,
                    residual_m=residual_m,
                    check_m=check_m,
                )
            )
    return notes, warnings
