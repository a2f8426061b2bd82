"""The test back in time: would a model that knew only the earlier events have pointed at the later accidents?"""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..language import noted, tr
from ..results.risk import TimeTest
from . import names
from .candidates import Candidate
from .examples import Evidence, Examples, Records, examples_from
from .inputs import Form
from .labelled import TooFewExamples

TOP_SHARE = 0.05
EARLIER_SHARE = 0.8  # Of the accidents: by default, the test starts after the year by which these had happened.
MIN_LATER = 10  # Places.
LAND_CELLS = 20_000  # A sample, from which the score that marks the top share is found.


def share_in_top(land: np.ndarray, accidents: np.ndarray) -> float:
    """The share of the `accidents`' scores that lie in the top of the `land`'s. Ties on the edge count in part."""
    edge = np.quantile(land, 1 - TOP_SHARE, method="higher")
    of_ties = np.clip((TOP_SHARE - np.mean(land > edge)) / np.mean(land == edge), 0, 1)
    return float(np.mean((accidents > edge) + of_ties * (accidents == edge)))


def _tested(
    records: Records, examples: Examples, candidate: Candidate, forms: dict[str, Form], year: int | None
) -> TimeTest:
    events = records.held_events()
    cells = records.cells_of(events)
    accidents = records.accidents() & (cells >= 0) & np.isfinite(events.year)
    if not accidents.any() or names.NEAREST not in forms:
        raise TooFewExamples(tr("No accident in the grid has a date."))
    if year is None:
        year = int(min(np.quantile(events.year[accidents], EARLIER_SHARE), events.year[accidents].max() - 1))
    later = np.flatnonzero(accidents & (events.year > year))
    later = later[np.unique(events.place[later], return_index=True)[1]]
    known = events[events.year <= year]
    if len(later) < MIN_LATER or not len(known):
        raise TooFewExamples(
            tr(
                "The grid has {known:,} events up to {year}, and accidents at {later} places after it. A test needs "
                "some events and {min_later} places.",
                known=len(known),
                year=year,
                later=len(later),
                min_later=MIN_LATER,
            )
        )
    if examples.evidence is Evidence.EVENTS:
        examples = examples_from(replace(records, events=known), Evidence.EVENTS)
    else:
        examples = replace(examples, known=known)
    model = candidate.fit(examples.with_features(records, forms))

    land = np.random.default_rng(0).permutation(len(records.labels))[:LAND_CELLS]
    rows, which = np.unique(np.append(land, cells[later]), return_inverse=True)
    columns = records.features(forms, rows, known)
    ours, rule = (np.split(scores[which], [len(land)]) for scores in (model.score(columns), -columns[names.NEAREST]))
    return TimeTest(
        year=year,
        accidents=len(later),
        types=records.accident_types,
        share=share_in_top(*ours),
        distance_share=share_in_top(*rule),
    )


def back_in_time(
    records: Records, examples: Examples, candidate: Candidate, forms: dict[str, Form], year: int | None
) -> TimeTest | None:
    """Learn again from the events up to the `year`. None if no year was asked for and the dates allow no test."""
    try:
        return _tested(records, examples, candidate, forms, year)
    except TooFewExamples as cause:
        if year is None:
            return None
        raise InputError(tr("The test back in time cannot be made. {cause}", cause=cause)) from None


_OF_ACCIDENTS = noted(
    "Back in time: with only the events up to {year}, the top {top_share:.0%} of land held {share:.0%} of the "
    "{places:,} places of later accidents. By the distance rule it held {distance_share:.0%}."
)
_OF_EVENTS = noted(
    "Back in time: with only the events up to {year}, the top {top_share:.0%} of land held {share:.0%} of the "
    "{places:,} places of later events. By the distance rule it held {distance_share:.0%}."
)


def in_words(test: TimeTest) -> str:
    """The test's result in one sentence."""
    text = _OF_ACCIDENTS if test.types else _OF_EVENTS
    return tr(
        text,
        year=test.year,
        top_share=TOP_SHARE,
        share=test.share,
        places=test.accidents,
        distance_share=test.distance_share,
    )
