"""`covidnet evaluate`."""

from argparse import Namespace

from covidnet_gui.common.errors import LabelError
from covidnet_gui.datasets.manifest import (
    DEFAULT_EVALUATION_SPLITS,
    load_anatomy_samples,
    load_samples,
    select_samples,
)
from covidnet_gui.domain.cough_result import CoughResult
from covidnet_gui.domain.xray_result import XrayResult
from covidnet_gui.evaluation.html_report import render_html_report, render_json_report
from covidnet_gui.evaluation.result_cache import load_or_analyze
from covidnet_gui.evaluation.sections import (
    build_cough_section,
    build_xray_section,
    describe_models,
)
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.messages.translation import _


def run_command(options: Namespace) -> int:
    splits = list(dict.fromkeys(options.split or DEFAULT_EVALUATION_SPLITS))
    all_samples = load_samples(options.data) + load_anatomy_samples(options.data)
    samples = select_samples(all_samples, splits, options.source)
    if not samples:
        raise LabelError(_("No labelled file is in these splits and sources. See --split."))
    models = ModelRegistry(options.models, profile_path=options.profile)
    models.load()  # a damaged model fails the call, and not each file
    options.out.mkdir(parents=True, exist_ok=True)
    results = load_or_analyze(samples, models, options.out / "findings.jsonl")

    sections = []
    for split in splits:
        rows = [row for row in zip(samples, results, strict=True) if row[0].split == split]
        if xray_rows := [(s, result) for s, result in rows if isinstance(result, XrayResult)]:
            sections.append(build_xray_section(split or "all", xray_rows, models))
        if cough_rows := [(s, result) for s, result in rows if isinstance(result, CoughResult)]:
            sections.append(build_cough_section(split or "all", cough_rows, models))
    report_path = options.out / "report.html"
    report_path.write_bytes(render_html_report(sections, describe_models(models)))
    (options.out / "figures.json").write_bytes(render_json_report(sections))

    print(describe_models(models))
    for section in sections:
        print(f"{section.title}: {section.remark}")
        for estimate in section.estimates:
            print(f"  {estimate.name}: {estimate}")
    print(_("The page is {path}.").format(path=report_path))
    # Refusing a wrong image is the correct result here, so only an unreadable file fails the call.
    return any(result.outcome == "error" for result in results)
