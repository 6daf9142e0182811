"""`covidnet calibrate`."""

import sys
from argparse import Namespace
from collections.abc import Sequence

from covidnet_gui.cli.output_paths import validate_output_path
from covidnet_gui.common.errors import UsageError
from covidnet_gui.datasets.manifest import DEFAULT_EVALUATION_SPLITS, load_samples, select_samples
from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.xray_result import XrayOutcome, XrayResult
from covidnet_gui.evaluation import operating_point
from covidnet_gui.evaluation.calibration_text import describe_changes, describe_warnings
from covidnet_gui.evaluation.operating_point import Calibration
from covidnet_gui.evaluation.reference import is_labeled_chest, is_occult_covid
from covidnet_gui.evaluation.result_cache import analyze_with_progress_bar
from covidnet_gui.inference.registry import FILM_ROLE, ModelRegistry
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.translation import _


def run_command(options: Namespace) -> int:
    _validate_options(options)
    splits = options.split or DEFAULT_EVALUATION_SPLITS
    samples = [
        sample
        for sample in select_samples(load_samples(options.data), splits, options.source)
        if is_labeled_chest(sample) and not is_occult_covid(sample)
    ]
    operating_point.validate_film_counts(samples, options.sensitivity)
    models = ModelRegistry(options.models, profile_path=options.profile)
    models.load()  # a damaged model fails the call, and not each file
    rows = list(zip(samples, _analyze_films(samples, models), strict=True))
    for sample, result in rows:
        if result.rejection_reason:
            reason = format_notice(result.rejection_reason)
            message = _("{path} is left out: {reason}").format(path=sample.path, reason=reason)
            print(message, file=sys.stderr)
    calibration = operating_point.calibrate_thresholds(
        rows, models, options.sensitivity, _analyze_films
    )
    calibration.profile.write(options.out)
    _print_calibration(calibration, models)
    message = _("Profile {id}, for models {version}, is in {path}. Pass it as --profile.")
    print(message.format(id=calibration.profile.id, version=models.version, path=options.out))
    return any(result.outcome == XrayOutcome.ERROR for _sample, result in rows)


def _validate_options(options: Namespace) -> None:
    minimum, maximum = operating_point.MIN_SENSITIVITY, operating_point.MAX_SENSITIVITY
    if not minimum <= options.sensitivity <= maximum:
        message = _("--sensitivity must be a fraction from {minimum} to {maximum}, such as 0.9.")
        raise UsageError(message.format(minimum=minimum, maximum=maximum))
    if options.out.suffix.lower() != ".json" or options.out.is_dir():
        raise UsageError(_("--out must name a .json file."))
    validate_output_path(options.out, can_overwrite=options.overwrite)


def _analyze_films(samples: Sequence[Sample], models: ModelRegistry) -> list[XrayResult]:
    return [
        result
        for result in analyze_with_progress_bar(samples, models)
        if isinstance(result, XrayResult)
    ]


def _print_calibration(calibration: Calibration, models: ModelRegistry) -> None:
    current_threshold = models[FILM_ROLE].spec.thresholds["normal"]
    for template, threshold, point in (
        (_("Now, normal under {threshold}:"), current_threshold, calibration.current),
        (
            _("With the new profile, normal under {threshold}:"),
            calibration.profile.normal_threshold,
            calibration.proposed,
        ),
    ):
        print(template.format(threshold=f"{threshold:.3g}"))
        for estimate in (point.sensitivity, point.specificity):
            print(f"  {estimate.name}: {estimate}")
    print(*describe_changes(calibration), *describe_warnings(calibration), sep="\n")
