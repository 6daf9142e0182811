"""`covidnet analyze`."""

import json
from argparse import Namespace
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from covidnet_gui.cli.output_paths import validate_output_path
from covidnet_gui.common.errors import UsageError
from covidnet_gui.domain import triage
from covidnet_gui.domain.observations import DangerSign, Symptom, VitalSigns
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.visit import Visit
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.messages.findings import describe_cardiothoracic_ratio, describe_extent
from covidnet_gui.messages.formatting import format_message
from covidnet_gui.messages.labels import describe_priority
from covidnet_gui.messages.translation import _
from covidnet_gui.messages.verdict import DISCLAIMER, compose_verdict
from covidnet_gui.services.analysis import WORKER_COUNT, analyze_visit
from covidnet_gui.storage.visit_json import serialize_visit


def run_command(options: Namespace) -> int:
    """Return 1 if a file got no result, and otherwise 0."""
    age_years = _validate_range("--age", options.age, triage.AGE_RANGE_YEARS)
    vital_signs = _parse_vital_signs(options)
    sex = _parse_member("--sex", options.sex, Sex) if options.sex else None
    if not (options.xray or options.cough or vital_signs != VitalSigns()):
        raise UsageError(_("Give --xray, --cough, or a vital sign such as --spo2."))
    _validate_outputs(options)
    visit = replace(_analyze_files(options), stated_age_years=age_years, vital_signs=vital_signs)
    if sex:
        visit = replace(visit, patient=replace(visit.patient, sex=sex))
    print(json.dumps(serialize_visit(visit)) if options.json else _format_visit(visit), flush=True)
    if options.report or options.dicom_out:
        _write_outputs(visit, options)
    return int(visit.has_failure)


def _parse_vital_signs(options: Namespace) -> VitalSigns:
    return VitalSigns(
        _validate_range("--spo2", options.spo2, triage.SPO2_RANGE_PERCENT),
        _validate_range(
            "--respiratory-rate", options.respiratory_rate, triage.RESPIRATORY_RATE_RANGE
        ),
        _validate_range("--temperature", options.temperature, triage.TEMPERATURE_RANGE_CELSIUS),
        _parse_members("--danger-sign", options.danger_sign, DangerSign),
        _parse_members("--symptom", options.symptom, Symptom),
    )


def _validate_range[N: float](flag: str, value: N | None, limits: triage.ValidRange) -> N | None:
    if value is not None and not limits.contains(value):
        template = _("{flag} must be from {minimum} to {maximum}; got {value}.")
        raise UsageError(format_message(template, flag=flag, value=value, **limits._asdict()))
    return value


def _parse_members[E: StrEnum](flag: str, texts: list[str], enum: type[E]) -> tuple[E, ...]:
    return tuple(dict.fromkeys(_parse_member(flag, text, enum) for text in texts))


def _parse_member[E: StrEnum](flag: str, text: str, enum: type[E]) -> E:
    try:
        return enum(text.lower().replace("-", "_"))
    except ValueError:
        template = _("{flag} must be one of {choices}; got {value}.")
        raise UsageError(template.format(flag=flag, choices=", ".join(enum), value=text)) from None


def _validate_outputs(options: Namespace) -> None:
    report_path: Path | None = options.report
    if report_path:
        validate_output_path(report_path, can_overwrite=options.overwrite)
    inputs = [path for path in (options.xray, options.cough) if path and path.exists()]
    if report_path and report_path.exists() and any(map(report_path.samefile, inputs)):
        raise UsageError(_("--report must not name an input file."))
    if options.dicom_out and not options.xray:
        raise UsageError(_("--dicom-out needs --xray."))


def _analyze_files(options: Namespace) -> Visit:
    """Vital signs alone need no model, so they are triaged even if the models are damaged."""
    if not (options.xray or options.cough):
        return Visit()
    models = ModelRegistry(options.models, WORKER_COUNT, options.profile)
    for path, is_audio in ((options.xray, False), (options.cough, True)):
        if path:
            models.prefetch(is_audio=is_audio)
    return analyze_visit((options.xray, options.cough), models)


def _format_visit(visit: Visit) -> str:
    verdict, film = compose_verdict(visit), visit.xray_result
    film_sentences = [verdict.xray, verdict.xray_tooltip]
    if film:
        film_sentences += (
            describe_extent(film),
            describe_cardiothoracic_ratio(film, visit.age_years),
        )
    version = visit.model_version and _("Models {version}").format(version=visit.model_version)
    lines = (
        verdict.headline,
        verdict.model_result,
        verdict.film_warning,
        verdict.advice,
        describe_priority(verdict.priority),
        _("X-ray: {result}").format(result=" ".join(filter(None, film_sentences))),
        _("Cough: {result}").format(result=verdict.cough),
        f"{_(DISCLAIMER)} {version}." if version else _(DISCLAIMER),
    )
    return "\n".join(filter(None, lines))


def _write_outputs(visit: Visit, options: Namespace) -> None:
    from covidnet_gui.rendering.qt_platform import start_headless_qt

    start_headless_qt(options.platform)
    if options.report:
        from covidnet_gui.rendering.report import save_report

        save_report(visit, options.report)
    if options.dicom_out:
        from covidnet_gui.rendering.dicom_export import write_dicom_results

        write_dicom_results(visit, options.xray, options.dicom_out)
