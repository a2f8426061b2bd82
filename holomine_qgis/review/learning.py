"""What a survey's decisions teach about its unreviewed contacts. It changes only their order, never the survey."""

import numpy as np

from ...holomine_engine.scores.review_order import UNDECIDED, UNSURE, Outlook, ReviewModel
from ...holomine_engine.survey.file import SurveyFile
from ...holomine_engine.survey.records import ContactStatus, Decision

MIN_DECISIONS = 10  # With fewer, a count of the mines left would only repeat the detector's scores.


class Learning:
    """For the contacts that a detector found. Those that a person added have no score, and stay first."""

    def __init__(self, file: SurveyFile) -> None:
        found = file.scored_contacts()
        self._index = {each.contact_id: index for index, each in enumerate(found)}
        self._verdicts = np.array([_verdict(each.status) for each in found], int)
        self._model = ReviewModel(
            [each.score for each in found], [each.features for each in found], [each.model_hash for each in found]
        )
        self._outlook = self._model.outlook(self._verdicts)

    def learn(self, decisions: list[Decision]) -> None:
        """Take in new decisions, by anyone."""
        for decision in decisions:
            if decision.contact_id in self._index:
                status = ContactStatus.named(decision.status) or ContactStatus.UNREVIEWED
                verdict = UNSURE if decision.action == "absorbed" else _verdict(status)
                self._verdicts[self._index[decision.contact_id]] = verdict
        self._outlook = self._model.outlook(self._verdicts)

    @property
    def outlook(self) -> Outlook | None:
        """None while too few contacts are decided, and when none is left."""
        enough = (self._verdicts >= 0).sum() >= MIN_DECISIONS
        return self._outlook if enough and (self._verdicts == UNDECIDED).any() else None

    def ordered(self, contact_ids: list[str]) -> list[str]:
        """The same ids, the most likely to be ordnance first."""
        log_odds = np.append(self._outlook.log_odds, np.inf)[[self._index.get(name, -1) for name in contact_ids]]
        return [contact_ids[place] for place in np.argsort(-log_odds, kind="stable").tolist()]


def _verdict(status: ContactStatus) -> int:
    if status is ContactStatus.UNREVIEWED:
        return UNDECIDED
    return UNSURE if status is ContactStatus.UNSURE else int(status.is_ordnance)
