"""Display text for the findings and measurements of one film."""

from collections.abc import Iterable
from typing import NamedTuple

from covidnet_gui.domain.assessment import get_film_warnings, get_present_findings
from covidnet_gui.domain.patient import ADULT_AGE_YEARS
from covidnet_gui.domain.progression import ExtentChange, compare_extent, get_imaging_date
from covidnet_gui.domain.visit import Visit
from covidnet_gui.domain.xray_result import Region, XrayOutcome, XrayResult
from covidnet_gui.messages.formatting import format_message, format_percent
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.translation import N_, _

MAX_NORMAL_CARDIOTHORACIC_RATIO = 0.5
SPUTUM_TEST = N_("Send sputum for a tuberculosis test (Xpert or smear).")

_FINDING_LABELS = {
    "opacity": N_("Lung opacity"),
    "tuberculosis": N_("Tuberculosis pattern"),
    "effusion": N_("Pleural effusion"),
    "pneumothorax": N_("Pneumothorax"),
}
_NEXT_STEPS = {
    "opacity": N_("Examine the chest, and repeat the film if the patient does not improve."),
    "tuberculosis": SPUTUM_TEST,
    "effusion": N_("Confirm the fluid by percussion or ultrasound, and look for its cause."),
    "pneumothorax": N_("Examine for a pneumothorax now: it may need a chest drain."),
}
_ZONE_LABELS = {
    "right upper": N_("right upper zone"),
    "right middle": N_("right middle zone"),
    "right lower": N_("right lower zone"),
    "left upper": N_("left upper zone"),
    "left middle": N_("left middle zone"),
    "left lower": N_("left lower zone"),
}
_CHANGE_LABELS = {
    ExtentChange.BETTER: N_("better"),
    ExtentChange.WORSE: N_("worse"),
    ExtentChange.WITHIN_ERROR: N_("no change beyond the measurement error"),
}


class FindingRow(NamedTuple):
    name: str  # a key of `XrayResult.findings`
    label: str
    is_present: bool
    score: float
    status: str  # the score if the finding is present, and otherwise words
    summary: str  # the label, the status and the score, for the report
    location: str  # "" if the finding has no box
    next_step: str  # "" if the finding is absent


def get_finding_label(name: str) -> str:
    """A name from a model that this release does not know is shown untranslated."""
    if name in _FINDING_LABELS:
        return _(_FINDING_LABELS[name])
    return name[:1].upper() + name[1:].replace("_", " ")


def get_zone_label(zone: str) -> str:
    return _(_ZONE_LABELS[zone]) if zone in _ZONE_LABELS else zone


def get_next_step(finding_name: str) -> str:
    return _(_NEXT_STEPS.get(finding_name, N_("Have the film read.")))


def format_score(score: float) -> str:
    """Clamp to 1%..99%, since no model is certain."""
    return format_percent(min(max(score, 0.01), 0.99))


def describe_findings(result: XrayResult) -> list[FindingRow]:
    """Return a row for each finding: the present ones first, then by descending score."""
    rows = [_describe_finding(result, name) for name in result.findings]
    return sorted(rows, key=lambda row: (row.is_present, row.score), reverse=True)


def _describe_finding(result: XrayResult, name: str) -> FindingRow:
    finding, label = result.findings[name], get_finding_label(name)
    score_text = format_score(finding.score)
    if finding.is_present:
        status, template = score_text, _("{finding}: present, score {score}")
    elif result.outcome == XrayOutcome.INCONCLUSIVE:  # only a flagged film has a present finding
        status, template = _("cannot tell"), _("{finding}: cannot tell, score {score}")
    else:
        status, template = _("not found"), _("{finding}: not seen, score {score}")
    return FindingRow(
        name,
        label,
        finding.is_present,
        finding.score,
        status,
        template.format(finding=label, score=score_text),
        describe_boxes(result, name),
        get_next_step(name) if finding.is_present else "",
    )


def describe_boxes(result: XrayResult, finding_name: str | None) -> str:
    """Return the zone and the number of each box whose `finding` is `finding_name`."""
    return ", ".join(
        _("{zone} (box {number})").format(zone=get_zone_label(region.zone), number=number)
        for number, region in enumerate(result.regions, 1)
        if region.finding == finding_name
    )


def describe_film(result: XrayResult) -> str:
    """Return the present findings with their zones, or why there is no result; then the notes.

    The notes of `describe_film_warnings` are omitted.
    """
    if result.rejection_reason:
        sentences = [format_notice(result.rejection_reason)]
    else:
        sentences = _summarize_findings(result) or [_("No area is marked.")]
    if cause := result.cause_probabilities:
        sentences.append(
            _("Bacterial {bacterial}, viral {viral}.").format(
                bacterial=format_score(cause["bacterial"]), viral=format_score(cause["viral"])
            )
        )
    notes = [note for note in result.notes if note not in get_film_warnings(result)]
    return " ".join([*sentences, *map(format_notice, notes)])


def describe_film_warnings(result: XrayResult) -> str:
    return " ".join(map(format_notice, get_film_warnings(result)))


def describe_film_statistics(result: XrayResult) -> str:
    if not result.probabilities:
        return ""
    score = format_score(1 - result.probabilities["normal"])
    sentences = [_("Abnormality score {score}.").format(score=score)]
    if result.regions and result.affected_lung_fraction:
        fraction = format_percent(result.affected_lung_fraction)
        sentences.append(_("About {fraction} of the lungs is affected.").format(fraction=fraction))
    return " ".join(sentences)


def describe_cardiothoracic_ratio(result: XrayResult, age_years: float | None) -> str:
    """The limit of 0.50 holds only for a PA film of an adult."""
    if result.cardiothoracic_ratio is None:
        return ""
    ratio, view = round(result.cardiothoracic_ratio, 2), result.metadata.view
    if age_years is not None and age_years < ADULT_AGE_YEARS:
        template = _("Cardiothoracic ratio {ratio:.2f}: not interpreted in a child.")
    elif view.upper().startswith("AP"):
        template = _("Cardiothoracic ratio {ratio:.2f}: not interpreted on an AP film.")
    elif ratio <= MAX_NORMAL_CARDIOTHORACIC_RATIO:
        template = _("Cardiothoracic ratio {ratio:.2f}: within the limit for an adult's PA film.")
    elif view.upper() == "PA" and age_years is not None:
        template = _("Cardiothoracic ratio {ratio:.2f}: the heart may be enlarged.")
    else:
        template = _("Cardiothoracic ratio {ratio:.2f}: high only if this is an adult's PA film.")
    return format_message(template, ratio=ratio)


def describe_extent(result: XrayResult) -> str:
    if result.extent is None:
        return ""
    return format_message(
        _("Extent, from 0 to 4: right lung {right:.1f}, left lung {left:.1f}."),
        right=result.extent.right,
        left=result.extent.left,
    )


def describe_progression(earlier_visit: Visit, current_visit: Visit) -> str:
    """Compare in the order of the films' dates, since an old film may be imported last."""
    earlier, later = (
        visit.xray_result for visit in sorted((earlier_visit, current_visit), key=get_imaging_date)
    )
    comparison = compare_extent(earlier, later) if earlier and later else None
    if comparison is None:
        return _("The change was not measured: compare the films by eye.")
    return _("Right lung: {right}. Left lung: {left}.").format(
        right=_(_CHANGE_LABELS[comparison.right]), left=_(_CHANGE_LABELS[comparison.left])
    )


def _summarize_findings(result: XrayResult) -> list[str]:
    sentences = []
    present_names = get_present_findings(result)
    for name in present_names:
        zones = _join_zones(region for region in result.regions if region.finding == name)
        template = _("{finding}: {zones}.") if zones else "{finding}."
        sentences.append(template.format(finding=get_finding_label(name), zones=zones))
    if zones := _join_zones(
        region for region in result.regions if region.finding not in present_names
    ):
        sentences.append(_("Marked: {zones}.").format(zones=zones))
    return sentences


def _join_zones(regions: Iterable[Region]) -> str:
    return ", ".join(dict.fromkeys(get_zone_label(region.zone) for region in regions))
