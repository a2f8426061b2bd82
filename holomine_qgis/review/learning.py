"""What a survey's decisions teach about its unreviewed contacts. It changes only their order, never the survey."""

from concurrent.futures import Future, ThreadPoolExecutor
from itertools import repeat

import numpy as np

from ...holomine_engine.scores.review_order import UNDECIDED, UNSURE, Outlook, ReviewModel
from ...holomine_engine.survey.file import SurveyFile
from ...holomine_engine.survey.records import ContactStatus, Decision

MIN_DECISIONS = 10  # With fewer, a count of the mines left would only repeat the detector's scores.


class Learning:
    """For the contacts that a detector found. Those that a person added have no score, and stay first.

    It learns on a thread, as that takes too long in a large survey to keep the next key waiting.
    """

    def __init__(self, file: SurveyFile) -> None:
        found = file.scored_contacts()
        self._index = {each.contact_id: index for index, each in enumerate(found)}
        self._verdicts = np.array([_verdict(each.status) for each in found], int)
        self._model = ReviewModel(
            [each.score for each in found], [each.features for each in found], [each.model_hash for each in found]
        )
        self._outlook = self._model.outlook(self._verdicts)
        self._thread = ThreadPoolExecutor(1)
        self._coming: Future[Outlook] | None = None
        self._is_behind = False

    def learn(self, decisions: list[Decision]) -> None:
        """Note new decisions, by anyone. `catch_up` learns from them."""
        for decision in decisions:
            if decision.contact_id in self._index:
                status = ContactStatus.named(decision.status) or ContactStatus.UNREVIEWED
                verdict = UNSURE if decision.action == "absorbed" else _verdict(status)
                self._verdicts[self._index[decision.contact_id]] = verdict
                self._is_behind = True

    def catch_up(self) -> bool:
        """Take up what the thread has learnt, and give it the decisions since. Returns whether the order is new."""
        is_new = False
        if self._coming and self._coming.done():
            self._outlook = self._coming.result()
            self._coming = None
            is_new = True
        if self._is_behind and not self._coming:
            self._coming = self._thread.submit(self._model.outlook, self._verdicts.copy())
            self._is_behind = False
        return is_new

    @property
    def is_busy(self) -> bool:
        """Whether `catch_up` will soon have a new order."""
        return self._coming is not None

    @property
    def outlook(self) -> Outlook | None:
        """None while too few contacts are decided, and when none is left."""
        enough = (self._verdicts >= 0).sum() >= MIN_DECISIONS
        return self._outlook if enough and (self._verdicts == UNDECIDED).any() else None

    def ordered(self, contact_ids: list[str]) -> list[str]:
        """The same ids, the most likely to be ordnance first."""
        indices = np.fromiter(map(self._index.get, contact_ids, repeat(-1)), int, len(contact_ids))
        log_odds = np.append(self._outlook.log_odds, np.inf)[indices]
        return list(np.array(contact_ids, object)[np.argsort(-log_odds, kind="stable")].tolist())


def _verdict(status: ContactStatus) -> int:
    if status is ContactStatus.UNREVIEWED:
        return UNDECIDED
    return UNSURE if status is ContactStatus.UNSURE else int(status.is_ordnance)
