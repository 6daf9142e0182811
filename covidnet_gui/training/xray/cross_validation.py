"""Leave-one-hospital-out metrics. Each hospital's thresholds come from the other hospitals."""

from covidnet_gui.evaluation.reference import Row
from covidnet_gui.evaluation.xray_metrics import compute_xray_metrics
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.xray.decision_rule import fit_decision_rule
from covidnet_gui.training.xray.predictions import Prediction

REPORT_NAME = "leave-one-hospital-out.md"


def write_report(
    config: TrainingConfig,
    spec: ModelSpec,
    validation: list[Prediction],
    held_out: list[Prediction],
) -> None:
    rows_by_hospital: dict[str, list[Row]] = {}
    for hospital in sorted({prediction.sample.hospital for prediction in held_out}):
        other_validation, other_held_out = (
            [prediction for prediction in predictions if prediction.sample.hospital != hospital]
            for predictions in (validation, held_out)
        )
        # The only source of a class cannot be scored by a rule that was fitted without it.
        if {"normal", "pneumonia", "covid"} <= {p.sample.label for p in other_held_out}:
            fold_spec = fit_decision_rule(spec, other_validation, other_held_out)
            predictions = [p for p in held_out if p.sample.hospital == hospital]
            rows_by_hospital[hospital] = [p.interpret(fold_spec) for p in predictions]

    all_rows = [row for rows in rows_by_hospital.values() for row in rows]
    lines = ["# Each hospital left out"]
    for title, rows in [("All hospitals", all_rows), *rows_by_hospital.items()]:
        lines += ["", f"## {title}", "", "| metric | value (95% interval; counts) |", "|---|---|"]
        lines += [f"| {estimate.name} | {estimate} |" for estimate in compute_xray_metrics(rows)]
    path = config.output_directory / REPORT_NAME
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"The metrics with each hospital left out are in {path}.")
