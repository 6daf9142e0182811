"""Measures the model against the test results of a clinic's stored visits. It does not use Qt."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

from covidnet_gui.common.atomic_write import open_atomic
from covidnet_gui.common.errors import LabelError
from covidnet_gui.common.virtual_paths import VirtualPath
from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.observations import LabTest
from covidnet_gui.domain.visit import Visit
from covidnet_gui.domain.xray_result import XrayResult
from covidnet_gui.evaluation import calibration_text
from covidnet_gui.evaluation.html_report import Cells, render_html_report, render_summary
from covidnet_gui.evaluation.operating_point import (
    Calibration,
    OperatingPoint,
    calibrate_thresholds,
    measure_operating_point,
)
from covidnet_gui.evaluation.reference import Row, is_abnormal
from covidnet_gui.evaluation.result_cache import analyze_samples
from covidnet_gui.evaluation.xray_metrics import select_scored_rows
from covidnet_gui.inference.profile import get_active_profile_path
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.messages.translation import N_, SOURCE_LANGUAGE, _, get_language, ngettext
from covidnet_gui.storage.attachments import load_original
from covidnet_gui.storage.confirmed_visits import list_confirmed_visits
from covidnet_gui.storage.store import Store

_REPORT_PREFACE = N_(
    "The reference is each visit's test result. A film counts as normal if every test was "
    "negative, although it may show another disease."
)


@dataclass(frozen=True)
class CheckResult:
    models: ModelRegistry
    scored_rows: list[Row]
    unscored_count: int
    # True also for an applied profile that is not in use because the models have changed.
    has_custom_profile: bool
    calibration: Calibration | None = None
    calibration_refusal: str = ""

    @property
    def current(self) -> OperatingPoint | None:
        has_both_classes = len({is_abnormal(sample) for sample, _result in self.scored_rows}) == 2
        return measure_operating_point(self.scored_rows) if has_both_classes else None

    def describe_status(self) -> str:
        scored_count, profile_id = len(self.scored_rows), self.models.profile_id
        sentences = [
            _("Profile {id} is in use.").format(id=profile_id)
            if profile_id
            else _("The default thresholds are in use."),
            ngettext(
                "{count} visit with a film and a test result was checked.",
                "{count} visits with a film and a test result were checked.",
                scored_count,
            ).format(count=scored_count),
        ]
        if self.unscored_count:
            message = ngettext(
                "{count} more is left out, because its film could not be scored.",
                "{count} more are left out, because their films could not be scored.",
                self.unscored_count,
            )
            sentences.append(message.format(count=self.unscored_count))
        return " ".join(sentences)

    def describe_changes(self) -> str:
        if not self.calibration:
            return self.calibration_refusal
        scope = _("A profile applies to new films. Stored results stay as they are.")
        return "\n".join([*calibration_text.describe_changes(self.calibration), scope])

    def describe_warnings(self) -> str:
        if not self.calibration:
            return ""
        return "\n".join(calibration_text.describe_warnings(self.calibration))

    def save_report(self, path: Path) -> None:
        from covidnet_gui.evaluation.sections import build_xray_section, describe_models

        section = build_xray_section("stored visits", self.scored_rows, self.models)
        paragraphs = [
            self.describe_status(),
            _(_REPORT_PREFACE),
            self.describe_changes(),
            self.describe_warnings(),
        ]
        if get_language() != SOURCE_LANGUAGE:
            paragraphs.append(_("The technical figures below are in English."))
        summary = render_summary(_("Accuracy"), paragraphs, self._list_table_rows())
        page = render_html_report([section], describe_models(self.models), summary)
        with open_atomic(path) as temporary_path:
            temporary_path.write_bytes(page)

    def _list_table_rows(self) -> list[Cells]:
        """Return the dialog's table, header first; nothing unless both classes have films."""
        if not (current := self.current):
            return []
        points = {_("Now"): current}
        if self.calibration:
            points[_("With the new profile")] = self.calibration.proposed
        sensitivities = (calibration_text.format_estimate(p.sensitivity) for p in points.values())
        specificities = (calibration_text.format_estimate(p.specificity) for p in points.values())
        return [
            ("", *points),
            (_("Positive test, and not called normal"), *sensitivities),
            (_("Negative test, and called normal"), *specificities),
        ]


@dataclass(frozen=True)
class AccuracyCheck:
    store: Store
    report_progress: Callable[[int, int], None]  # films analyzed, films in total
    should_cancel: Callable[[], bool]

    def run(
        self, models: ModelRegistry, sensitivity: float, previous: CheckResult | None = None
    ) -> CheckResult:
        """Block until done, or raise CancelledError once `should_cancel` returns True.

        The scores of `previous` are reused if they came from `models`.
        """
        result = previous if previous and previous.models is models else self._measure(models)
        try:
            calibration = calibrate_thresholds(
                result.scored_rows, models, sensitivity, self._analyze_films
            )
        except LabelError as error:
            return replace(result, calibration=None, calibration_refusal=str(error))
        return replace(result, calibration=calibration, calibration_refusal="")

    def _measure(self, models: ModelRegistry) -> CheckResult:
        """Analyze the films again, since their stored results may come from other models."""
        samples = list(map(self._create_sample, self.store.read(list_confirmed_visits)))
        rows = list(zip(samples, self._analyze_films(samples, models), strict=True))
        scored_rows = select_scored_rows(rows)
        has_custom_profile = bool(models.profile_id or get_active_profile_path())
        return CheckResult(models, scored_rows, len(rows) - len(scored_rows), has_custom_profile)

    def _create_sample(self, visit: Visit) -> Sample:
        film = visit.primary_film
        assert film, "A confirmed visit has a film."
        # The report lists files, so the name holds no patient data.
        path = VirtualPath(
            f"visit of {visit.created_at:%Y-%m-%d %H.%M}",
            lambda: BytesIO(self.store.read(load_original, film.key) or b""),
        )
        columns = {"sex": visit.patient.sex or "", "age": str(visit.age_years)}
        positive_tests = {result.test for result in visit.lab_results if result.is_positive}
        if positive_tests - {LabTest.COVID}:
            return Sample(path, "other", False, columns | {"diagnosis": "tuberculosis"})
        return Sample(path, "covid" if positive_tests else "normal", False, columns)

    def _analyze_films(self, samples: Sequence[Sample], models: ModelRegistry) -> list[XrayResult]:
        results: list[XrayResult] = []
        for result in analyze_samples(samples, models):
            if self.should_cancel():
                raise CancelledError
            assert isinstance(result, XrayResult), "Each sample is a film."
            results.append(result)
            self.report_progress(len(results), len(samples))
        return results
