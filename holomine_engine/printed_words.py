"""The words of the task sheets, the community map and the survey report, which may be printed in any language."""

from collections.abc import Mapping
from typing import Any

from .language import noted, speaking, tr, translation_notice

_WORDS: dict[str, Any] = {
    "not_safe": noted("Unmarked ground is not known to be safe."),
    "draft": noted("DRAFT: not approved for field use"),
    "approved": noted("Approved by {name}, {date}"),
    "overview": noted("Overview"),
    "area": noted("Area {id}"),
    "block": noted("Contacts outside the areas: {id}"),
    "continued": noted("continued"),
    "page": noted("Page {number} of {total}"),
    "totals": noted("Areas: {areas}. Contacts: {contacts}."),
    "size": noted("{size}\xa0m². Contacts: {contacts}."),
    "recall": noted("In a test on real pictures, the detector found {share} of them. Here it may find fewer."),
    "no_recall": noted("The share of objects that the detector misses is not known."),
    "not_on_map": noted("Without a position, so not on any map"),
    "index": noted("Pages"),
    "datum": noted("WGS 84. Grid: UTM {zone}. Bearings from true north."),
    "columns": [noted("Point"), noted("MGRS"), noted("To next")],
    "intermediate": noted("Intermediate points are in the spreadsheet."),
    "control_points": noted("Control point"),
    "confirmed": noted("Confirmed or recorded"),
    "unsure": noted("Unsure"),
    "unreviewed": noted("Not reviewed"),
    "statuses": {
        "confirmed": noted("confirmed"),
        "unsure": noted("unsure"),
        "unreviewed": noted("not reviewed"),
        "destroyed": noted("destroyed"),
        "removed": noted("removed"),
        "not_ordnance": noted("not ordnance"),
        "rejected": noted("rejected"),
    },
    "turning_points": noted("Boundary point"),
    "error_circles": noted("Position error (95 %)"),
    "stand_off": noted("Stand-off"),
    "areas": noted("Area"),
    "routes": noted("To survey; not a safe lane"),
    "imaged": noted("Imaged"),
    "not_imaged": noted("Not imaged"),
    "green": noted("Imaged, but plants may hide the ground"),
    "community": noted("Community map"),
    "advice": noted(
        "Everywhere: do not touch or move unknown objects. Report them to the emergency services or the mine-action "
        "team."
    ),
    "more": noted("and {number}\xa0more"),
    "reasons": {
        "objects_seen": noted("Objects that may be explosive were seen here"),
        "predicted_risk": noted("Past events suggest a higher risk here"),
        "marked": noted("Marked by the mine-action team"),
        "recorded_hazard": noted("Recorded as a hazardous area"),
        "released": noted("Recorded as cancelled or cleared"),
    },
    "fails": noted("DRAFT: fails the stand-off check. Do not use in the field"),
    "breach_count": noted(
        "Boundary legs that enter a stand-off or another hazardous area: {number}. They are marked STOP. Do not walk "
        "or mark them."
    ),
    "area_fails": noted(
        "Part of this boundary is in a stand-off or in another hazardous area. Do not walk or mark the legs marked "
        "STOP."
    ),
    "stop": noted("STOP"),
    "breaches": noted("STOP: too near a hazard"),
    "unchecked": noted(
        "An older HoloMine made this pack. Its points and legs were not checked against the stand-offs. Export it "
        "again."
    ),
    "dealt_with": noted("Destroyed, removed or not ordnance, and so not on these maps: {number}."),
    "hazards": noted("Hazards, the most dangerous first"),
    "no_destination": noted("A contact is a hazard, not a destination."),
    "class_line": noted("{kind}: {number}. Keep {metres}\xa0m beyond each error circle."),
    "keep": noted("Keep {metres}\xa0m away."),
    "no_class": noted("Class not known"),
    "other_classes": noted("Other classes"),
    "stand_off_guessed": noted("Your organisation has not set its stand-off for this pack."),
    "searched": noted("What was searched for"),
    "in_part": noted("Only part of the ground was searched for it."),
    "not_recorded": noted("This is not recorded."),
    "not_sought": noted("Other ordnance was not sought."),
    "worthless_verdicts": noted(
        "Radar contacts whose class and score from the model are no better than a guess: {number}. Any of them may be "
        "a mine."
    ),
    "listed_not_sought": noted("Listed here but not sought, so there may be more: {kinds}."),
    "no_survey": noted("No survey is in this pack. It says nothing of what else lies on this ground."),
    "doubts": noted("Doubts about coverage"),
    "gaps_m2": noted("{number}\xa0m² of the task has no image that is good enough."),
    "green_m2": noted(
        "Up to {number}\xa0m² of the imaged ground is green all over. Tall grass or a crop may hide objects there."
    ),
    "poor_images": noted("Images in part or whole not good enough: {number}."),
    "unplaced_images": noted("Images that could not be read or placed: {number}."),
    "doubted_images": noted("Images whose place on the ground is in doubt: {number}."),
    "edge_error_m": noted("The edges of the imaged ground may be up to {number}\xa0m off."),
    "controls": noted("Control points"),
    "benchmark": noted("From the control point {name} to {to}:"),
    "no_benchmark": noted("No leg is given: none from a control point near by is clear."),
    "leg": noted("Leg from a control point"),
    "inset": noted("{letter}, enlarged"),
    "keep_out": noted("Keep out"),
    "keep_out_small": noted("Keep out: a small area"),
    "keep_out_advice": noted("Do not enter the red areas. They may hold mines or other explosives."),
    "to_survey": noted("To be surveyed"),
    "to_survey_advice": noted(
        "Teams plan to survey the blue areas. Take care there, keep to paths that are in use, and tell the teams what "
        "you know."
    ),
    "remarked_images": noted("Images that count, but have a remark in README.txt: {number}."),
    "on_renders": noted("Tested only on computer-made pictures. The share that the detector misses is not known."),
    "unnamed": noted("red areas without a name"),
    "recorded": noted("Recorded hazard"),
    "report": noted("Survey report"),
    "survey_id": noted("Survey"),
    "made": noted("Made on {date} with HoloMine {version}."),
    "place": noted("Place (MGRS; longitude, latitude)"),
    "flown": noted("Images taken"),
    "task": noted("Task area"),
    "no_boundary": noted("No boundary was given, so what was not imaged is not known."),
    "inspected": noted("Inspected by eye"),
    "not_inspected": noted("Not inspected by eye"),
    "live": noted("Contacts that may be a hazard"),
    "open": {
        "unreviewed": noted("Not reviewed"),
        "disputed": noted("Reviewers disagree"),
        "unplaced": noted("Without a position"),
        "outside": noted("In no proposed area"),
    },
    "no_mosaic": noted("No mosaic was given."),
    "mosaic_note": noted(
        "The picture is for finding your way. Ground that it shows may not have been imaged well enough."
    ),
    "grid": noted("WGS 84. Grid: UTM {zone}."),
    "coverage_heading": noted("What was imaged and inspected"),
    "flights_heading": noted("Flights"),
    "flight_columns": [
        noted("Flight"),
        noted("Sensor"),
        noted("Images taken"),
        noted("Searched"),
        noted("Images"),
        noted("Not good enough"),
        noted("Imaged (m²)"),
        noted("cm a pixel"),
        noted("Error (m)"),
    ],
    "sensors": {
        "detect-photos": noted("photos"),
        "locate-boxes": noted("photos"),
        "detect-raster": noted("orthomosaic"),
        "detect-sonar": noted("sonar"),
        "classify-holograms": noted("radar"),
    },
    "contacts_heading": noted("Contacts by class and status"),
    "class": noted("Class"),
    "total": noted("Total"),
    "no_contacts": noted("There are no contacts. That does not show that there is no ordnance."),
    "areas_heading": noted("Proposed hazardous areas"),
    "area_columns": [
        noted("Area"),
        noted("Proposed as"),
        noted("Size (m²)"),
        noted("Imaged"),
        noted("Middle (MGRS)"),
        noted("Evidence"),
    ],
    "proposed": {"confirmed": noted("confirmed"), "suspected": noted("suspected")},
    "by_analyst": noted("by the analyst"),
    "direct": noted("Direct. Ordnance: {number}"),
    "indirect": noted("Indirect. Unsure or not reviewed: {number}"),
    "no_evidence": noted("None in this survey"),
    "areas_note": noted(
        "Unless the analyst says otherwise, an area is proposed as confirmed if a person has confirmed ordnance in "
        "it, and otherwise as suspected. The national authority decides. The corners are in the table."
    ),
    "no_areas": noted("No area is proposed. That does not show that there is no hazard."),
    "method_heading": noted("Method and limits"),
    "method": noted(
        "Each image was searched, and what was found was placed on the map. Sightings of one object were joined into "
        "one contact, for people to review. Ground counts as imaged where an image is sharp and fine enough, and its "
        "place is known."
    ),
    "method_eye": noted(
        "Ground counts as inspected by eye where a person saw it in a photo at full resolution, at up to {size} cm a "
        "pixel. How much a person misses was not measured."
    ),
    "limits": [
        noted("Objects that are buried, or hidden by plants or debris, are not seen in photos."),
        noted(
            "A contact lies within its position error 95 times in 100. The edges of the imaged ground have the "
            "flight's error."
        ),
        noted("This survey does not cancel, reduce or clear any land."),
    ],
    "people_heading": noted("Who reviewed and approved"),
    "people_columns": [noted("Name"), noted("Contacts reviewed"), noted("Inspected by eye (m²)"), noted("Dates")],
    "nobody": noted("No review is recorded."),
    "signature": noted("Signature"),
    "pictures_heading": noted("Pictures of the contacts"),
    "pictures_note": noted("These are or were a hazard, or may be. The table lists every contact."),
    "m2": noted("m²"),
    "m": noted("m"),
}


_CLASSES = (noted("AP mine"), noted("AT mine"), noted("submunition"), noted("projectile"))  # Of the shipped model.


def class_in_words(kind: str | None, words: Mapping[str, Any]) -> str:
    """A class as the `words` have it. One that a user named stays as they wrote it."""
    return str(words["classes"].get(kind, kind) or words["no_class"])


def words_in(language: str | None) -> dict[str, Any]:
    """Each text, list or table of texts, with its placeholders unfilled. None is the user's own language."""

    def translated(words: Any) -> Any:
        if isinstance(words, dict):
            return {key: translated(each) for key, each in words.items()}
        return tr(words) if isinstance(words, str) else list(map(tr, words))

    with speaking(language):
        return {
            **translated(_WORDS),
            "classes": {kind: tr(kind) for kind in _CLASSES},
            "translated": " ".join(translation_notice()),
        }
