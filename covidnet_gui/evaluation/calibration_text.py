"""What a new profile would change, in plain words for the command line and the window."""

from covidnet_gui.evaluation.metrics import MetricEstimate
from covidnet_gui.evaluation.operating_point import WHO_MIN_SPECIFICITY, Calibration
from covidnet_gui.messages.formatting import format_message, format_percent
from covidnet_gui.messages.translation import _


def describe_changes(calibration: Calibration) -> list[str]:
    current, proposed = calibration.current, calibration.proposed
    if (current.sensitivity, current.specificity) == (proposed.sensitivity, proposed.specificity):
        return [_("The new profile changes no result among these films.")]
    return [
        format_message(
            _("Of 100 patients with disease, {proposed} would be missed, instead of {current}."),
            proposed=round(100 * (1 - proposed.sensitivity.value)),
            current=round(100 * (1 - current.sensitivity.value)),
        ),
        format_message(
            _("Of 100 patients without it, {proposed} would be cleared, instead of {current}."),
            proposed=round(100 * proposed.specificity.value),
            current=round(100 * current.specificity.value),
        ),
    ]


def describe_warnings(calibration: Calibration) -> list[str]:
    current, proposed = calibration.current, calibration.proposed
    warnings = []
    if proposed.sensitivity.value < current.sensitivity.value:
        warnings.append(_("This profile misses more disease than the thresholds in use."))
    if proposed.specificity.value < WHO_MIN_SPECIFICITY:
        message = _(
            "It clears under {minimum:.0%} of the patients without disease, "
            "which is WHO's minimum for a triage test."
        )
        warnings.append(format_message(message, minimum=WHO_MIN_SPECIFICITY))
    return warnings


def format_estimate(estimate: MetricEstimate) -> str:
    return _("{value} ({counts})\nlikely between {low} and {high}").format(
        value=format_percent(estimate.value),
        counts=estimate.counts,
        low=format_percent(estimate.low),
        high=format_percent(estimate.high),
    )
