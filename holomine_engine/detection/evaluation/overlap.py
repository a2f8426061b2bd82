"""Whether a test set is new to a model."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...language import tr
from ..card import Card
from ..fingerprints import found_in
from .matching import Outcome


@dataclass(frozen=True)
class Overlap:
    """Whether the test images, or their sites, played a part in training."""

    out_of_sample: bool | None  # None: the model does not say what it was trained on.
    verdict: str


def trained_on(card: Card, outcomes: list[Outcome], ground: Iterable[str] = ()) -> Overlap:
    """Compare the test images, their site names, and any `ground` that they were rendered on, with the card."""
    sites = [(name, site) for run in card.training for name, site in run["sites"].items()]
    if not sites:
        return Overlap(None, tr("Unknown whether out-of-sample: the model does not record what it was trained on."))
    known = [mark for _, site in sites for mark in (*site["fingerprints"], *site["ground"])]
    if seen := int(found_in([outcome.fingerprint for outcome in outcomes], known).sum()):
        return Overlap(
            False,
            tr(
                "Not out-of-sample: the model was trained on {seen} of these {outcomes} images. The figures overstate "
                "how it will do on new ground.",
                seen=seen,
                outcomes=len(outcomes),
            ),
        )
    if found_in(list(ground), known).any():
        return Overlap(False, tr("Not out-of-sample: these renders use ground photos that the model was trained on."))
    real = {name.rpartition("/")[2] for name, site in sites if not site["simulated"]}
    if shared := sorted(real & {outcome.sample.site.rpartition("/")[2] for outcome in outcomes}):
        return Overlap(
            False,
            tr(
                "Not out-of-sample: the images are new, but the model was trained on the site {shared}.",
                shared=", ".join(shared),
            ),
        )
    verdict = tr(
        "Out-of-sample: the model records none of these images or site names. Other photos of the same place would go "
        "unnoticed."
    )
    if card.training[0]["start"].lower().endswith(".pt"):
        return Overlap(
            None,
            tr(
                "Unknown whether out-of-sample: nothing records what {start} was trained on.",
                start=card.training[0]["start"],
            ),
        )
    if any(outcome.sample.simulated for outcome in outcomes) and any(site["simulated"] for _, site in sites):
        verdict += " " + tr("They are renders, like those that it was trained on, and say little about real ground.")
    return Overlap(True, verdict)
