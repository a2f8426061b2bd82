"""Examples of mined and other land, from whatever records a country has."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from ..errors import InputError
from ..files.spreadsheets import folded, listed
from ..geometry.geodesy import WGS84, convert
from ..grids.cells import Grid
from ..language import tr
from ..work.progress import Progress
from . import names
from .features.event_features import event_features
from .features.events import Events
from .inputs import Columns, Form, holds_event, read_features
from .labelled import MIN_OF_EACH, Labelled, TooFewExamples, in_districts

# Where nearly all labels are 1, the few others are land that was suspect too, and say little of the country.
MIN_NEGATIVE_SHARE = 0.2
MIN_TARGETS = 20  # Cells with a later event, to learn from events alone.
LATER_SHARE = 0.3  # Of the events: those that a model learns to foresee from the rest.
BACKGROUND_CELLS = 10_000  # Or ten for each mined cell, if that is more.
_ACCIDENT = re.compile(r".*(accident|casualt|victim|нещасн|підрив|постраждал).*")


class Evidence(StrEnum):
    """What a model learns from, from the strongest to the weakest."""

    SURVEYS = "surveys"
    HAZARDS = "hazards"
    EVENTS = "events"

    @property
    def in_words(self) -> str:
        """For a sentence that starts with "Learnt from"."""
        return {
            Evidence.SURVEYS: tr("recorded hazards against land where survey found nothing"),
            Evidence.HAZARDS: tr("recorded hazards against all other land"),
            Evidence.EVENTS: tr("events alone, by foreseeing some of them from the rest"),
        }[self]


@dataclass(frozen=True)
class Records:
    """What is known of a region."""

    grid: Grid
    labels: np.ndarray  # For each cell: 1, 0 or -1.
    events: Events | None  # None if the grid does not hold them.
    accident_types: list[str]
    block: str | None  # The field of districts.
    with_event_cells: bool  # Whether cells that hold an event are learnt from.

    @property
    def set_aside(self) -> np.ndarray:
        """A cell that holds an event may owe its label to it, and would make any model look good."""
        return holds_event(self.grid.layer, len(self.labels)) & (not self.with_event_cells)

    def accidents(self) -> np.ndarray:
        """Which events are accidents with a position of their own. If no type means accident, any event counts."""
        events = self.held_events()
        return np.asarray((np.isin(events.event_type, self.accident_types) | (not self.accident_types)) & ~events.piled)

    def held_events(self) -> Events:
        """The events, or an error if the grid does not hold them."""
        if self.events is None:
            raise TooFewExamples(
                tr("{layer} does not hold its events. Run add-features with them.", layer=self.grid.layer.name)
            )
        return self.events

    def cells_of(self, events: Events) -> np.ndarray:
        """For each event, the number of its cell, or -1."""
        return self.grid.cells_at(convert(np.c_[events.lon, events.lat], WGS84, self.grid.crs))

    def features(self, forms: dict[str, Form], rows: np.ndarray, known: Events | None = None) -> Columns:
        """The features of these rows. With `known`, they are as if there had been no other events."""
        columns = read_features(self.grid.layer, forms, rows)
        if known is None:
            return columns
        types = list(dict.fromkeys(filter(None, map(names.event_type, forms))))
        earlier = event_features(self.grid.part(rows), known.places(types), Progress())
        return {name: earlier.get(name, values) for name, values in columns.items()}


@dataclass(frozen=True)
class Examples:
    """Cells to learn from, so far without their features."""

    evidence: Evidence
    cells: Labelled
    known: Events | None = None  # The events that their features may be made from, if not all.

    def with_features(self, records: Records, forms: dict[str, Form]) -> Labelled:
        """The cells, ready to learn from."""
        return replace(self.cells, columns=records.features(forms, self.cells.rows, self.known))


def accident_types(events: Events | None, wanted: list[str]) -> list[str]:
    """The types that the user named, or else those whose names mean an accident."""
    present = {folded(kind): kind for kind in ([] if events is None else set(events.event_type)) if kind}
    asked = listed(wanted, present)
    if unknown := [kind for kind in asked if folded(kind) not in present]:
        raise InputError(
            tr(
                "The grid has no event of the type '{unknown}'. It has: {present}.",
                unknown=unknown[0],
                present="; ".join(present.values()),
            )
        )
    return sorted(
        {present[folded(kind)] for kind in asked} or {present[key] for key in filter(_ACCIDENT.match, present)}
    )


def _require(records: Records, value: int, meaning: str, least: float) -> None:
    labelled = records.labels == value
    if (have := int((labelled & ~records.set_aside).sum())) < least:
        aside = int(labelled.sum()) - have
        cause = (
            " " + tr("{aside} more hold an event, which may have caused their label, and are left out.", aside=aside)
            if aside
            else ""
        )
        raise TooFewExamples(
            tr(
                "{grid} has {cells} cells labelled {label} ({meaning}): too few to learn from.",
                grid=records.grid.layer.name,
                cells=have,
                label=value,
                meaning=meaning,
            )
            + cause
        )


def _against_background(records: Records, mined: np.ndarray, usable: np.ndarray) -> Labelled:
    """The `mined` cells, and a random sample of the other `usable` ones."""
    others = np.flatnonzero(usable & ~mined)
    if len(others) < MIN_OF_EACH:
        raise TooFewExamples(
            tr("Nearly every cell of {layer} is mined. Make a grid of a wider area.", layer=records.grid.layer.name)
        )
    sample = np.random.default_rng(0).permutation(others)[: max(BACKGROUND_CELLS, 10 * int(mined.sum()))]
    rows = np.union1d(np.flatnonzero(mined & usable), sample)
    return in_districts(records.grid, rows, mined[rows], records.block)


def _from_surveys(records: Records) -> Examples:
    _require(records, 1, tr("mined"), MIN_OF_EACH)
    rows = np.flatnonzero((records.labels >= 0) & ~records.set_aside)
    _require(records, 0, tr("surveyed without a find"), max(MIN_OF_EACH, MIN_NEGATIVE_SHARE * len(rows)))
    return Examples(Evidence.SURVEYS, in_districts(records.grid, rows, records.labels[rows], records.block))


def _from_hazards(records: Records) -> Examples:
    _require(records, 1, tr("mined"), 2 * MIN_OF_EACH)
    return Examples(Evidence.HAZARDS, _against_background(records, records.labels == 1, ~records.set_aside))


def _from_events(records: Records) -> Examples:
    """The latest accidents are to be foreseen from all earlier events. Without dates, a random part of them is."""
    events = records.held_events()
    cells = records.cells_of(events)
    accidents = records.accidents() & (cells >= 0)
    dated = accidents & np.isfinite(events.year)
    last_year = np.quantile(events.year[dated], 1 - LATER_SHARE, method="lower") if dated.any() else np.inf
    hidden = events.year > last_year
    if len(np.unique(cells[accidents & hidden])) < MIN_TARGETS:
        # A place is hidden with all its events, or a second report of one accident would give the first away.
        hidden = (np.random.default_rng(0).random(len(events)) < LATER_SHARE)[events.place]
    mined = np.bincount(cells[accidents & hidden], minlength=len(records.labels)) > 0
    if mined.sum() < MIN_TARGETS or hidden.all():
        places = len(np.unique(events.place[accidents]))
        name = records.grid.layer.name
        if records.accident_types:
            cause = tr(
                "{grid} has too few accidents in its cells to learn from: {places:# place|# places}, not counting "
                "piles.",
                grid=name,
                places=places,
            )
        else:
            cause = tr(
                "{grid} has too few events in its cells to learn from: {places:# place|# places}, not counting piles.",
                grid=name,
                places=places,
            )
        raise TooFewExamples(cause + " " + tr("A wider area may have enough."))
    return Examples(Evidence.EVENTS, _against_background(records, mined, np.ones(len(mined), bool)), events[~hidden])


def examples_from(records: Records, evidence: Evidence) -> Examples:
    """Raises TooFewExamples if the records hold too little of this evidence."""
    ways = {Evidence.SURVEYS: _from_surveys, Evidence.HAZARDS: _from_hazards, Evidence.EVENTS: _from_events}
    return ways[evidence](records)
