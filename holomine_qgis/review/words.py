"""The panel's words for statuses and contacts."""

from collections.abc import Sequence

from ...holomine_engine.language import noted, tr
from ...holomine_engine.scores.review_order import Outlook
from ...holomine_engine.survey.records import Contact, ContactStatus
from ..classes import class_name

_MEASUREMENTS = (
    noted("length_m"),
    noted("width_m"),
    noted("height_m"),
    noted("shadow_m"),
    noted("range_m"),
    noted("ping"),
)


def status_name(status: ContactStatus) -> str:
    """In the user's language."""
    return {
        ContactStatus.UNREVIEWED: tr("Unreviewed"),
        ContactStatus.CONFIRMED: tr("Confirmed"),
        ContactStatus.UNSURE: tr("Unsure"),
        ContactStatus.REJECTED: tr("Rejected"),
        ContactStatus.NOT_ORDNANCE: tr("Not ordnance"),
        ContactStatus.DESTROYED: tr("Destroyed"),
        ContactStatus.REMOVED: tr("Removed"),
    }[status]


def listed(contact_ids: Sequence[str]) -> str:
    """One or two ids, or else their number."""
    return ", ".join(contact_ids) if len(contact_ids) < 3 else tr("{contacts} contacts", contacts=len(contact_ids))


def likely_left(outlook: Outlook) -> str:
    """It never says that none is left: only a look at each contact can show that."""
    low, high = outlook.left_range
    return tr(
        "Likely ordnance among the unreviewed: {low:,} to {high:,}. This is an estimate: review them all.",
        low=low,
        high=max(high, 1),
    )


def headline(contact: Contact) -> str:
    """Its id, class, score and status, and who decided that."""
    score = tr("added by a person") if contact.score is None else tr("score {score:.2f}", score=contact.score)
    status = status_name(contact.status)
    if contact.decided_by:
        status = tr("{status} by {decided_by}", status=status, decided_by=contact.decided_by)
    parts = [contact.contact_id, class_name(contact.kind or "?"), score, status]
    return " · ".join([*parts, tr("DISPUTED")] if contact.disputed else parts)


def _title(column: str) -> str:
    """A sonar's measurement in the user's words. Any other column keeps its name."""
    return tr(column) if column in _MEASUREMENTS else column


def facts_of(contact: Contact) -> str:
    """Its views and error, and the sensor's and the user's columns."""
    facts = (
        [tr("Seen in {views} of {chances} images", views=contact.views, chances=contact.chances)]
        if contact.views
        else []
    )
    if contact.position is None:
        facts.append(tr("no position"))
    elif contact.error_m:
        facts.append(tr("±{error_m:.1f} m", error_m=contact.error_m))
    facts += [
        f"{_title(name)} {value:.3g}" if isinstance(value, float) else f"{_title(name)}: {str(value)[:80]}"
        for name, value in contact.details.items()
        if value is not None
    ]
    return " · ".join(facts)
