"""The names of event features. A grid's columns say what they hold, so a grid survives any export."""

import re
from functools import cache

from ..language import tr

RADII_M = (500, 2000, 8000, 16000, 32000)
BANDWIDTHS_M = (250, 500, 1000, 2000)
REACH_KM = 32.0  # The distance to an event of one type stops here.
INSIDE = "ev_in"
NEAREST = "ev_dist"
NEAR = "ev_n2000"
AROUND = "ev_n8000"
DISTANCE_PREFIX = "dist_"
_EVENT = re.compile(r"(ev_(?:in|dist|[nk]\d+))(?:_(.+))?", re.DOTALL)


def of_type(name: str, kind: str | None) -> str:
    """The feature `name` for one type of event, or for all."""
    return f"{name}_{kind}" if kind else name


def count(radius_m: int) -> str:
    """The feature that counts places within this radius."""
    return f"ev_n{radius_m}"


def kernel(bandwidth_m: int, kind: str | None = None) -> str:
    """The feature that sums exp(-distance / bandwidth)."""
    return of_type(f"ev_k{bandwidth_m}", kind)


@cache
def is_event(name: str) -> bool:
    """Whether this feature is made from events."""
    return bool(_EVENT.fullmatch(name))


@cache
def event_type(name: str) -> str | None:
    """The type of event that this feature is for, if it is for one."""
    return match[2] if (match := _EVENT.fullmatch(name)) else None


def group_of(name: str) -> str:
    """The feature that speaks for this one. Those that say much the same are explained together."""
    if not is_event(name) or name.startswith(NEAREST):
        return name
    if kind := event_type(name):
        return of_type(NEAREST, kind)
    return AROUND if name in map(count, RADII_M[2:]) else NEAR


@cache
def in_words(group: str) -> str:
    """A group of features, for a report."""
    if kind := event_type(group):
        return tr("Events: {kind}", kind=kind)
    known = {
        NEAREST: tr("Distance to the nearest event"),
        NEAR: tr("Events close by"),
        AROUND: tr("Events in the wider area"),
    }
    return known.get(group, group)
