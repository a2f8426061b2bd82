"""What a pack can say of the search behind it: what was sought, how well, and where its coverage is in doubt."""

from collections import defaultdict
from dataclasses import dataclass

from ..geometry.geodesy import ground_area_m2
from ..language import noted, tr
from ..survey.classes import class_key
from ..survey.green import GREEN_DOUBT
from ..survey.worth import UNDECIDED, Worth, worth_of
from .records import Doubt, Inputs

_NAMED = 12  # Classes that a sentence names.
_DOUBTS = {
    Doubt.GAPS_M2: noted("{amount:,.0f} m2 of the task has no image that is good enough."),
    Doubt.GREEN_M2: GREEN_DOUBT,
    Doubt.POOR_IMAGES: noted("Images that are in part or whole not good enough to search: {amount:,.0f}."),
    Doubt.UNPLACED_IMAGES: noted(
        "Images that could not be read or placed, so that nobody knows what they show: {amount:,.0f}."
    ),
    Doubt.DOUBTED_IMAGES: noted("Images whose place on the ground is in doubt: {amount:,.0f}."),
    Doubt.REMARKED_IMAGES: noted("Images that count as imaged, but with a remark in the survey: {amount:,.0f}."),
    Doubt.EDGE_ERROR_M: noted(
        "The edges of the imaged ground may be up to {amount:,.0f} m from where the map shows them."
    ),
}


@dataclass(frozen=True, kw_only=True)
class Sought:
    """One class over all of a pack's flights."""

    kind: str
    recall: float | None  # The lowest of its flights. None if any has none.
    on_renders: bool  # For some flight, it was tested on computer-made pictures alone.
    everywhere: bool  # Every flight was searched for it.


@dataclass(frozen=True, kw_only=True)
class Searches:
    """The search behind a whole pack."""

    surveys: int
    sought: list[Sought]
    not_sought: list[str]  # Classes of contacts in the pack that no flight was searched for.
    doubts: dict[Doubt, float]
    worthless_verdicts: int  # Radar contacts whose class and score are not known to be better than chance.


def searches_of(inputs: Inputs) -> Searches:
    """Where flights differ, the pack claims what the weakest of them can."""
    flights = [searches for facts in inputs.surveys for searches in facts.searches]
    by_kind = defaultdict(list)
    for search in (search for searches in flights for search in searches):
        by_kind[search.kind].append(search)
    sought = []
    for kind, own in by_kind.items():
        recalls = [search.recall for search in own if search.recall is not None]
        everywhere = len(own) >= len(flights) and all(search.everywhere for search in own)
        recall = min(recalls) if len(recalls) == len(own) else None
        on_renders = any(search.on_renders for search in own)
        sought.append(Sought(kind=kind, recall=recall, on_renders=on_renders, everywhere=everywhere))
    listed = {each.kind for each in inputs.hazards if each.kind} | {
        each.kind for each in inputs.dealt_with if each.kind
    }
    listed.discard(UNDECIDED)
    known = {class_key(kind) for kind in by_kind}
    not_sought = sorted(kind for kind in listed if class_key(kind) not in known) if sought else []
    doubts = {}
    for doubt in Doubt:
        if amounts := [facts.doubts[doubt] for facts in inputs.surveys if facts.doubts.get(doubt)]:
            doubts[doubt] = max(amounts) if doubt is Doubt.EDGE_ERROR_M else sum(amounts)
    worthless = sum(worth_of(hazard.own) not in (None, Worth.TESTED) for hazard in inputs.hazards)
    return Searches(
        surveys=len(inputs.surveys), sought=sought, not_sought=not_sought, doubts=doubts, worthless_verdicts=worthless
    )


def search_lines(searches: Searches, inputs: Inputs) -> list[str]:
    """In words, for the pack's README and its other files."""
    if not searches.surveys:
        return [tr("No survey is in this pack, so it says nothing of what else lies on this ground.")]
    lines = [
        tr(
            "Survey {survey}: {imaged:,.0f} m2 imaged; {contacts:# rejected contact|# rejected contacts} left out.",
            survey=facts.name,
            imaged=ground_area_m2(facts.imaged),
            contacts=facts.rejected,
        )
        for facts in inputs.surveys
    ]
    lines += map(_sought_line, searches.sought)
    if searches.sought:
        lines.append(tr("Other ordnance was not sought, nor anything that the sensor cannot see."))
    else:
        lines.append(
            tr(
                "What was searched for is not recorded, and the share of objects that it misses is not known. Take it "
                "that other ordnance was not sought."
            )
        )
    if searches.not_sought:
        lines.append(
            tr(
                "Listed in this pack but NOT SOUGHT, so there may be more: {not_sought}.",
                not_sought=", ".join(searches.not_sought[:_NAMED]),
            )
        )
    if searches.worthless_verdicts:
        lines.append(
            tr(
                "Radar contacts whose class and score from the model are no better than a guess: "
                "{worthless_verdicts:,}. Any of them may be a mine. No radar depth is safe to dig by.",
                worthless_verdicts=searches.worthless_verdicts,
            )
        )
    lines += [
        tr("Doubt about coverage. {doubt}", doubt=tr(_DOUBTS[doubt], amount=amount))
        for doubt, amount in searches.doubts.items()
    ]
    return lines + [
        tr("Remark in {survey} on {remark}", survey=facts.name, remark=text)
        for facts in inputs.surveys
        for text in facts.doubts_in_words
    ]


def _sought_line(sought: Sought) -> str:
    start = (
        tr("Searched for {kind}.", kind=sought.kind)
        if sought.everywhere
        else tr("Searched for {kind}, on only a part of the ground.", kind=sought.kind)
    )
    if sought.on_renders:
        return tr(
            "{start} The detector was tested only on renders, so the share of objects that it misses is not known.",
            start=start,
        )
    if sought.recall is None:
        return tr(
            "{start} No test on real pictures fits this search, so the share of objects that it misses is not known.",
            start=start,
        )
    return tr(
        "{start} In a test on real pictures, the detector found {recall:.0%} of them. Here it may find fewer.",
        start=start,
        recall=sought.recall,
    )
