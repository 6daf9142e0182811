"""Display text for the result of one recording."""

from covidnet_gui.domain.cough_result import CoughOutcome, CoughResult
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.formatting import format_date, format_message
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.translation import N_, _, ngettext

_LEANINGS = {
    CoughOutcome.POSITIVE: N_("The sound leans towards COVID-19, which is weak evidence."),
    CoughOutcome.NEGATIVE: N_("The sound leans away from COVID-19, but does not exclude it."),
    CoughOutcome.INCONCLUSIVE: N_("The sound does not tell whether this is COVID-19."),
}


def describe_cough(result: CoughResult) -> str:
    """Return the counts, the leaning and its accuracy, or why there is no result; then notes."""
    if result.outcome in _LEANINGS:
        sentences = [
            _describe_counts(result),
            _(_LEANINGS[result.outcome]),
            _describe_accuracy(result),
        ]
    else:
        sentences = [format_notice(result.rejection_reason)] if result.rejection_reason else []
    return " ".join([*sentences, *map(format_notice, result.notes)])


def describe_cough_statistics(result: CoughResult) -> str:
    if result.probability is None:
        return ""
    sentences = [format_message(_("COVID-19 score {score:.2f}."), score=result.probability)]
    if result.external_auc:
        auc, low, high = result.external_auc
        template = _("AUC {auc:.2f} ({low:.2f} to {high:.2f}) on new sources; 0.5 is chance.")
        sentences.append(format_message(template, auc=auc, low=low, high=high))
    if count := result.accuracy_sample_count:
        template = ngettext(
            "Accuracy is from {count} recording, with both groups weighted equally.",
            "Accuracy is from {count} recordings, with both groups weighted equally.",
            count,
        )
        sentences.append(template.format(count=count))
    return " ".join(sentences)


def _describe_counts(result: CoughResult) -> str:
    cough_count, bout_count = len(result.coughs), result.bout_count
    return _("{coughs} in {bouts}.").format(
        coughs=ngettext("{count} cough", "{count} coughs", cough_count).format(count=cough_count),
        bouts=ngettext("{count} bout", "{count} bouts", bout_count).format(count=bout_count),
    )


def _describe_accuracy(result: CoughResult) -> str:
    if result.accuracy is None:
        return _("How often such a sound is right has not been measured.")
    return _("Such a sound was right {count} times in 100; a coin toss gives 50.").format(
        count=round(result.accuracy * 100)
    )


def describe_late_recording(visit: Visit) -> str:
    """Return the date of a recording that was added after the day of `visit`, and else ""."""
    recording = visit.primary_recording
    if not recording or recording.added_at.date() <= visit.created_at.date():
        return ""
    return _("Added on {date}").format(date=format_date(recording.added_at.date()))
