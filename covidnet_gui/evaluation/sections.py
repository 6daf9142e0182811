"""Arranges results and labels as the sections of the evaluation report."""

from collections.abc import Sequence

from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.domain.xray_result import XrayOutcome
from covidnet_gui.evaluation import cough_metrics, xray_metrics
from covidnet_gui.evaluation.finding_metrics import compute_finding_metrics
from covidnet_gui.evaluation.html_report import Section
from covidnet_gui.evaluation.measurement_metrics import compute_measurement_metrics
from covidnet_gui.evaluation.metrics import MetricEstimate
from covidnet_gui.evaluation.plots import render_plots
from covidnet_gui.evaluation.reference import Row, get_diagnosis
from covidnet_gui.evaluation.subgroups import split_into_subgroups
from covidnet_gui.inference.registry import ModelRegistry


def describe_models(models: ModelRegistry) -> str:
    thresholds = f"profile {models.profile_id}" if models.profile_id else "the default thresholds"
    return f"Models {models.version}, with {thresholds}."


def build_xray_section(split: str, rows: Sequence[Row], models: ModelRegistry) -> Section:
    sources = sorted({sample.source for sample, _ in rows})
    remark = f"{len(rows)} images."
    fitted_sources = [source for source in sources if source in models["film"].spec.sample_counts]
    if fitted_sources and split == "external":
        remark += f" The film model was fitted on {', '.join(fitted_sources)}, so this flatters it."
    return Section(
        title=f"Films, {split}",
        remark=remark,
        plot_png=_render_xray_plots(rows, sources),
        estimates_by_topic={
            "Outcomes": xray_metrics.compute_outcome_metrics(rows),
            "Scores": xray_metrics.compute_score_metrics(rows),
            "Findings": compute_finding_metrics(rows),
            "Measurements": compute_measurement_metrics(rows),
        },
        estimates_by_subgroup={
            name: xray_metrics.compute_xray_metrics(subset)
            for name, subset in split_into_subgroups(rows).items()
        },
        largest_errors=[
            (r.file, get_diagnosis(s), r.outcome, f"{xray_metrics.get_abnormality_score(r):.0%}")
            for s, r in xray_metrics.find_largest_errors(rows)
        ],
    )


def build_cough_section(
    split: str, rows: list[cough_metrics.Row], models: ModelRegistry
) -> Section:
    scores = cough_metrics.select_labeled_scores(rows)
    sources = dict.fromkeys(sample.source for sample, _ in scores)
    contrasts = cough_metrics.group_scores(scores, lambda sample: sample.source)
    predictions = [
        ((sample.label or "cough") if sample.sound == "cough" else "not a cough", result.outcome)
        for sample, result in rows
    ]
    training_figures = models["cough"].spec.reliability.get("figures", {})
    return Section(
        title=f"Coughs, {split}",
        remark=f"{len(rows)} recordings.",
        plot_png=render_plots(
            predictions, list(CoughOutcome), dict(zip(sources, contrasts, strict=True))
        ),
        estimates_by_topic={
            "Recordings": cough_metrics.compute_cough_metrics(rows),
            "Synthetic scenes": cough_metrics.compute_scene_metrics(rows, models),
        },
        estimates_by_subgroup={
            f"From training: {name}": list(map(MetricEstimate.from_json, figures))
            for name, figures in training_figures.items()
        },
    )


def _render_xray_plots(rows: Sequence[Row], sources: list[str]) -> bytes | None:
    predictions = [
        (get_diagnosis(sample), result.outcome) for sample, result in rows if sample.label
    ]
    if not predictions:
        return None
    contrasts = {"abnormal": xray_metrics.get_abnormality_contrast(rows)}
    if len(sources) > 1:
        for source in sources:
            subset = [row for row in rows if row[0].source == source]
            contrasts[source] = xray_metrics.get_abnormality_contrast(subset)
    return render_plots(predictions, list(XrayOutcome), contrasts)
