"""The sections of a visit's report, as HTML for a QTextDocument."""

from dataclasses import dataclass
from datetime import date

from covidnet_gui import __version__
from covidnet_gui.domain.assessment import classify_film
from covidnet_gui.domain.progression import get_imaging_date
from covidnet_gui.domain.visit import Visit
from covidnet_gui.domain.xray_result import XrayAnalysis, XrayResult
from covidnet_gui.messages import findings, labels
from covidnet_gui.messages.cough_summary import describe_late_recording
from covidnet_gui.messages.formatting import format_age, format_date, format_datetime
from covidnet_gui.messages.labels import SEPARATOR, get_label
from covidnet_gui.messages.translation import _, ngettext
from covidnet_gui.messages.verdict import (
    DEIDENTIFICATION_WARNING,
    DISCLAIMER,
    LIMITATIONS,
    TERMS,
    compose_current_verdict,
    compose_verdict,
)
from covidnet_gui.rendering.report_images import ReportImages
from covidnet_gui.rendering.rich_text import create_cell, create_paragraph, create_table
from covidnet_gui.rendering.signals import SIGNALS

FOOTER_NAME_LENGTH = 60
_RULE = "1px solid #8a94a0"


@dataclass(frozen=True)
class ReportOptions:
    clinic_name: str = ""
    clinician_name: str = ""
    earlier_visit: Visit | None = None
    # Omit dates and the signature. The caller removes the identifiers from both visits.
    is_deidentified: bool = False


class ReportContent:
    def __init__(self, visit: Visit, options: ReportOptions, images: ReportImages) -> None:
        self._visit, self._options, self._images = visit, options, images
        self._verdict = compose_current_verdict(visit)

    def create_sections(self) -> list[str]:
        """Return the sections that have content. The primary film is first."""
        visit = self._visit
        films = sorted(visit.films, key=lambda film: film is not visit.primary_film)
        sections = [
            self._create_header(),
            self._create_patient_section(),
            self._create_verdict_section(),
            self._create_observation_section(),
            *(self._create_film_section(film.analysis) for film in films),
            self._create_comparison_section(),
            self._create_cough_section(),
            self._create_limitation_section(),
            self._create_review_section(),
        ]
        return [section for section in sections if section]

    def create_footer(self, page_number: int, page_count: int) -> str:
        patient = self._visit.patient
        identity = [text[:FOOTER_NAME_LENGTH] for text in (patient.name, patient.patient_id)]
        page = _("Page {number} of {count}").format(number=page_number, count=page_count)
        origin = [f"COVIDNet {__version__}"]
        if self._visit.model_version:
            origin.append(_("Models {version}").format(version=self._visit.model_version))
        if not self._options.is_deidentified:
            origin.append(_("Printed {date}").format(date=format_date(date.today())))
        details = " ".join(SEPARATOR.join(filter(None, [page, *identity, *origin])).splitlines())
        return create_paragraph(f"{_(DISCLAIMER)} {_(TERMS)}\n{details}", "footer")

    def _create_header(self) -> str:
        if self._options.is_deidentified:
            subtitle = _("De-identified copy")
        else:
            subtitle = _("Visit of {date}").format(date=format_datetime(self._visit.created_at))
        reference = _("Reference {code}").format(code=get_reference_code(self._visit))
        details = create_paragraph(self._options.clinic_name, "strong", "right")
        details += create_paragraph(f"{subtitle}{SEPARATOR}{reference}", align="right")
        style = f"border-bottom: {_RULE}; vertical-align: bottom"
        return create_table(
            create_cell(create_paragraph(_("COVIDNet report"), "title"), "40%", style)
            + create_cell(details, "60%", style)
        )

    def _create_patient_section(self) -> str:
        visit, patient = self._visit, self._visit.patient
        missing = _("Withheld") if self._options.is_deidentified else _("Not given")
        age = _("Not given") if visit.age_years is None else format_age(visit.age_years)
        if patient.birth_date:
            age = _("{age}, born {date}").format(age=age, date=format_date(patient.birth_date))
        fields = (
            (_("Patient"), patient.name or missing, "34%"),
            (_("ID"), patient.patient_id or missing, "22%"),
            (_("Age"), age, "32%"),
            (_("Sex"), get_label(patient.sex) if patient.sex else _("Not given"), "12%"),
        )
        cells = (
            create_cell(
                create_paragraph(label, "faint") + create_paragraph(value, "value"),
                width,
                "padding-right: 8px",
            )
            for label, value, width in fields
        )
        return create_table("".join(cells)) + create_paragraph(
            labels.describe_identity_conflict(visit), "strong"
        )

    def _create_verdict_section(self) -> str:
        verdict = self._verdict
        color, symbol = SIGNALS[verdict.urgency]
        icon = self._images.add_icon(color, symbol)
        text = create_paragraph(verdict.headline, "headline")
        details = filter(None, (verdict.model_result, labels.describe_priority(verdict.priority)))
        text += create_paragraph(SEPARATOR.join(details), "strong")
        text += create_paragraph(verdict.film_warning, "heading")
        text += create_paragraph(verdict.advice)
        row = create_cell(icon, "60", "vertical-align: middle") + create_cell(text)
        return create_table(
            create_cell(create_table(row), style=f"border: 2px solid {color}; padding: 8px")
        )

    def _create_observation_section(self) -> str:
        visit, vital_signs = self._visit, self._visit.vital_signs
        referral = []
        if visit.referral:
            referral = [visit.referral.destination, format_date(visit.referral.referred_at)]
        rows = (
            (_("Vital signs"), labels.describe_vital_signs(vital_signs) or [_("Not recorded")]),
            (_("Danger signs"), list(map(get_label, vital_signs.danger_signs))),
            (_("Symptoms"), list(map(get_label, vital_signs.symptoms))),
            (_("Test results"), list(map(labels.describe_lab_result, visit.lab_results))),
            (_("Referral"), list(filter(None, referral))),
        )
        return create_table(
            *(
                create_cell(create_paragraph(label, "strong"), "20%")
                + create_cell(create_paragraph(SEPARATOR.join(values)), "80%")
                for label, values in rows
                if values
            )
        )

    def _create_film_section(self, analysis: XrayAnalysis) -> str:
        result = analysis.result
        text = create_paragraph(_("Chest X-ray"), "heading")
        text += create_paragraph(labels.format_film_caption(result), "faint")
        if len(self._visit.films) > 1:
            text += create_paragraph(get_label(classify_film(result)), "strong")
        text += create_paragraph(findings.describe_film_warnings(result), "strong")
        text += create_paragraph(findings.describe_film(result)) + _create_finding_table(result)
        for sentence in (
            findings.describe_extent(result),
            findings.describe_cardiothoracic_ratio(result, self._visit.age_years),
            findings.describe_film_statistics(result),
        ):
            text += create_paragraph(sentence)
        if result.regions:
            text += create_paragraph(_("Dashed: lungs. Numbered boxes: findings."), "faint")
        return _place_beside_image(self._images.add_film(analysis), text)

    def _create_comparison_section(self) -> str:
        earlier = self._options.earlier_visit
        if not (earlier and earlier.primary_film):
            return ""
        analysis, earlier_date = earlier.primary_film.analysis, get_imaging_date(earlier)
        if self._options.is_deidentified:
            count = abs((get_imaging_date(self._visit) - earlier_date).days)
            heading = ngettext(
                "Earlier visit: film {count} day apart",
                "Earlier visit: film {count} days apart",
                count,
            ).format(count=count)
        else:
            heading = _("Earlier visit: film of {date}").format(date=format_date(earlier_date))
        verdict = compose_verdict(earlier)
        text = create_paragraph(heading, "heading") + create_paragraph(verdict.headline, "strong")
        for sentence in (
            verdict.model_result,
            verdict.film_warning,
            verdict.xray,
            findings.describe_extent(analysis.result),
        ):
            text += create_paragraph(sentence)
        text += create_paragraph(_("Change between the films"), "strong")
        text += create_paragraph(findings.describe_progression(earlier, self._visit))
        return _place_beside_image(self._images.add_film(analysis), text)

    def _create_cough_section(self) -> str:
        if not (recording := self._visit.primary_recording):
            return ""
        text = create_paragraph(_("Cough"), "heading")
        if not self._options.is_deidentified:
            text += create_paragraph(describe_late_recording(self._visit), "strong")
        text += create_paragraph(self._verdict.cough)
        return _place_beside_image(self._images.add_cough_plot(recording.analysis), text)

    def _create_limitation_section(self) -> str:
        html = create_paragraph(_("What this result cannot tell"), "strong")
        return html + create_paragraph(_(LIMITATIONS), "faint")

    def _create_review_section(self) -> str:
        html = create_paragraph(labels.describe_review(self._visit.review), "heading")
        html += create_paragraph(self._visit.note.strip())
        if self._options.is_deidentified:
            return html + create_paragraph(_(DEIDENTIFICATION_WARNING), "faint")
        name = self._options.clinician_name
        signature = _("{name}: signature").format(name=name) if name else _("Name and signature")
        style = f"border-top: {_RULE}"
        return html + create_table(
            create_cell(create_paragraph(signature), "63%", style)
            + create_cell("", "5%")
            + create_cell(create_paragraph(_("Date")), "32%", style),
            style="margin-top: 30px",
        )


def get_reference_code(visit: Visit) -> str:
    """Return a random code that matches a de-identified report to the clinic's own."""
    return visit.key[:8].upper()


def _place_beside_image(image_html: str, text_html: str) -> str:
    if not image_html:
        return text_html
    return create_table(create_cell(image_html, "53%") + create_cell(text_html, "47%"))


def _create_finding_table(result: XrayResult) -> str:
    rows = []
    for row in findings.describe_findings(result):
        style = "strong" if row.is_present else "body"
        html = create_paragraph(row.summary, style) + create_paragraph(row.next_step)
        rows.append(
            create_cell(html, style=f"border-top: {_RULE}; padding-top: 2px; padding-bottom: 2px")
        )
    return create_table(*rows, style="margin-top: 3px; margin-bottom: 3px") if rows else ""
