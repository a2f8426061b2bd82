"""The words above a scan's views: its depth and its verdict, each with what it is worth."""

from ...holomine_engine.holograms.depth import Doubt, Sounding
from ...holomine_engine.language import tr
from ...holomine_engine.survey.records import Sighting
from ...holomine_engine.survey.worth import Worth, worth_of


def depth_words(sounding: Sounding) -> str:
    """The strongest echo's depth, or why there is none."""
    echo = sounding.echo
    if echo.depth_m is None:
        reasons = {
            Doubt.NO_POINT: tr("No depth: no single object explains the scan."),
            Doubt.OUT_OF_RANGE: tr("No depth: the echo lies outside the depths searched or calibrated."),
            Doubt.UNCALIBRATED: tr("No depth: the echo is too broad to give one without a calibration."),
            Doubt.TOO_WIDE: tr("No depth: the echo is wider than those calibrated, so it would seem too deep."),
            Doubt.SHALLOWER: tr("No depth: a fainter echo lies less deep than the strongest."),
        }
        return reasons[echo.doubt or Doubt.NO_POINT]
    if not sounding.calibration:
        return tr("Strongest echo {depth_cm:.1f} cm deep, by geometry alone.", depth_cm=100 * echo.depth_m)
    words = tr(
        "Strongest echo {depth_cm:.1f} ± {error_cm:.1f} cm deep.",
        depth_cm=100 * echo.depth_m,
        error_cm=100 * sounding.calibration.error_m,
    )
    if not sounding.is_in_its_medium:
        words += " " + tr(
            "Set the permittivity to {permittivity:g} to see it there.", permittivity=sounding.calibration.permittivity
        )
    return words


def verdict_words(sighting: Sighting | None) -> str:
    """A chance or a name is shown only from a model that has earned it."""
    if not sighting:
        return tr("Not classified in any open survey.")
    details = sighting.details
    worth = worth_of(details)
    if worth is Worth.TESTED:
        verdict = tr("MINE") if sighting.kind == "mine" else tr("UNDECIDED")
        words = tr(
            "{verdict}: chance of a mine {chance:.0%}. In tests the model's ROC-AUC is {auc:.2f}, where chance is "
            "0.50.",
            verdict=verdict,
            chance=details["p_mine"],
            auc=details["auc"],
        )
        if details["object"]:
            words += " " + tr(
                "Most like {object}, which is right in {p_object:.0%} of such scans.",
                object=details["object"],
                p_object=details["p_object"],
            )
        return words
    if worth is Worth.CHANCE:
        return tr("UNDECIDED: the model is no better than chance (ROC-AUC {auc:.2f}).", auc=details["auc"])
    if worth is Worth.LEARNT:
        return tr("UNDECIDED: the model learnt from this scan, so it cannot judge it.")
    if worth is Worth.UNLIKE:
        return tr("UNDECIDED: the scan is unlike the model's.")
    return tr("UNDECIDED: this survey does not say what its verdicts are worth. Classify the scans again.")
