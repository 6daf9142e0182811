"""Lists the checks and runs them. A check passes if it returns True."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from covidnet_gui.cli.self_test import input_checks, output_checks
from covidnet_gui.cli.self_test.input_checks import SAMPLE_DIRECTORY
from covidnet_gui.inference.registry import AUDIO_ROLES, ModelRegistry
from covidnet_gui.messages.translation import TRANSLATED_LANGUAGES
from covidnet_gui.rendering.qt_platform import start_headless_qt

type Check = Callable[[], bool]

_REQUIRED_XRAY_ROLES = ("gate", "lungs", "film")
_OPTIONAL_XRAY_ROLES = ("cause",)


def run_command(options: Namespace) -> int:
    models = ModelRegistry(options.models)
    start_headless_qt(options.platform)
    with TemporaryDirectory() as directory:
        checks = _list_input_checks(models)
        checks |= _list_output_checks(models, Path(directory), options.platform)
        passed_count = sum(_run_check(name, check) for name, check in checks.items())
    print(f"Models {models.version}: {passed_count} of {len(checks)} checks passed.")
    return int(passed_count < len(checks))


def _list_input_checks(models: ModelRegistry) -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for role in (*_REQUIRED_XRAY_ROLES, *filter(models.__contains__, _OPTIONAL_XRAY_ROLES)):
        checks[f"{role} model"] = partial(input_checks.check_xray_model, models, role)
    for role in AUDIO_ROLES:
        checks[f"{role} model"] = partial(input_checks.check_audio_model, models, role)
    for path in sorted(SAMPLE_DIRECTORY.glob("ramp*")):
        checks[path.name] = partial(input_checks.check_ramp, path)
    for path in sorted(SAMPLE_DIRECTORY.glob("tone*")):
        checks[path.name] = partial(input_checks.check_tone, path)
    return checks | {
        "blank.amr": input_checks.check_amr_decoder,
        "refusal of a ramp and a tone": partial(input_checks.check_refusal, models),
    }


def _list_output_checks(
    models: ModelRegistry, directory: Path, platform: str | None
) -> dict[str, Check]:
    checks: dict[str, Check] = {
        "visit store": partial(output_checks.check_store, models, directory / "store"),
        "store migration": partial(output_checks.check_migration, directory / "migration"),
        "encrypted backup": partial(output_checks.check_backup, models, directory / "backup"),
        "PDF report": partial(output_checks.check_report, models),
        "referral package": partial(output_checks.check_referral_package, models, directory),
        "DICOM objects": output_checks.check_dicom_objects,
        "DICOM export": partial(output_checks.check_dicom_export, models, directory / "dicom"),
        "render process": partial(output_checks.check_render_process, models, platform),
        "evaluation plots": output_checks.check_plots,
        "Excel tables": output_checks.check_spreadsheet,
        "window modules": output_checks.check_window_modules,
        "guide (en)": partial(output_checks.check_guide, "en"),
    }
    for language in TRANSLATED_LANGUAGES:
        checks[f"guide ({language})"] = partial(output_checks.check_guide, language)
        checks[f"catalog ({language})"] = partial(output_checks.check_catalog, language)
        checks[f"locale data ({language})"] = partial(output_checks.check_locale_data, language)
        checks[f"Qt catalog ({language})"] = partial(output_checks.check_qt_catalog, language)
    return checks


def _run_check(name: str, check: Check) -> bool:
    try:
        error_message = "" if check() else "a wrong result"
    except Exception as error:
        error_message = str(error) or type(error).__name__
    print(f"FAILED {name}: {error_message}" if error_message else f"ok     {name}", flush=True)
    return not error_message
