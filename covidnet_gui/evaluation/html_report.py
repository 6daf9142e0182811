"""The evaluation's self-contained HTML page, and the same figures as JSON."""

import json
from base64 import b64encode
from dataclasses import dataclass, field
from html import escape

from covidnet_gui.evaluation.metrics import MetricEstimate
from covidnet_gui.messages.translation import get_language

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 0.5em 0 } img { max-width: 100% }
td, th { padding: 0.2em 2em 0.2em 0; border-bottom: 1px solid #ddd; text-align: left }
summary { cursor: pointer } details table { margin-left: 1.2em }
"""

type Cells = tuple[str, ...]


@dataclass
class Section:
    title: str
    remark: str
    plot_png: bytes | None
    estimates_by_topic: dict[str, list[MetricEstimate]]
    estimates_by_subgroup: dict[str, list[MetricEstimate]] = field(default_factory=dict)
    largest_errors: list[Cells] = field(default_factory=list)

    @property
    def estimates(self) -> list[MetricEstimate]:
        return [estimate for topic in self.estimates_by_topic.values() for estimate in topic]


def render_html_report(sections: list[Section], preface: str, summary_html: str = "") -> bytes:
    """`summary_html` precedes the evaluation, whose metric names are English in every language."""
    body = "\n".join(map(_render_section, sections))
    page = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>COVIDNet evaluation</title>'
        f"<style>{_STYLE}</style>{summary_html}<h1>COVIDNet evaluation</h1><p>{escape(preface)}</p>"
        f"\n{body}</html>"
    )
    return page.encode(errors="replace")  # a file name may hold surrogates


def render_summary(title: str, paragraphs: list[str], rows: list[Cells]) -> str:
    """Return HTML for text in the active language. The first of `rows` is the table's header."""
    text = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs if paragraph)
    table = _render_table(rows[0], rows[1:]) if rows else ""
    return f'<section lang="{get_language()}"><h1>{escape(title)}</h1>{table}{text}</section>'


def render_json_report(sections: list[Section]) -> bytes:
    estimates_by_key = {}
    for section in sections:
        estimates_by_key[section.title] = section.estimates
        for subgroup, estimates in section.estimates_by_subgroup.items():
            estimates_by_key[f"{section.title}: {subgroup}"] = estimates
    return json.dumps(estimates_by_key, indent=1, default=MetricEstimate.to_json).encode()


def _render_section(section: Section) -> str:
    parts = [f"<h2>{escape(section.title)}</h2><p>{escape(section.remark)}</p>"]
    if section.plot_png:
        source = f"data:image/png;base64,{b64encode(section.plot_png).decode()}"
        parts.append(f'<img alt="Confusion matrix, ROC and calibration" src="{source}">')
    for topic, estimates in section.estimates_by_topic.items():
        if estimates:
            parts.append(f"<h3>{escape(topic)}</h3>{_render_estimates(estimates)}")
    if section.largest_errors:
        header = ("file", "label", "outcome", "abnormality score")
        parts.append(f"<h3>Worst misses</h3>{_render_table(header, section.largest_errors)}")
    if section.estimates_by_subgroup:
        parts.append("<h3>Subgroups</h3>")
    for subgroup, estimates in section.estimates_by_subgroup.items():
        table = _render_estimates(estimates)
        parts.append(f"<details><summary>{escape(subgroup)}</summary>{table}</details>")
    return "\n".join(parts)


def _render_estimates(estimates: list[MetricEstimate]) -> str:
    rows: list[Cells] = [(estimate.name, str(estimate)) for estimate in estimates]
    return _render_table(("figure", "value (95% interval; counts)"), rows)


def _render_table(header: Cells, rows: list[Cells]) -> str:
    def render_row(cells: Cells, tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(render_row(cells, "td") for cells in rows)
    return f"<table>{render_row(header, 'th')}{body}</table>"
