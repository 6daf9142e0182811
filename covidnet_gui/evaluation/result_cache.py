"""Analyzes labeled files, and keeps the results so that a later evaluation can resume."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from tqdm import tqdm

from covidnet_gui import __version__
from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.cough_result import CoughResult
from covidnet_gui.domain.xray_result import XrayResult
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.services.analysis import analyze_visits

type Result = XrayResult | CoughResult


class _Entry(msgspec.Struct):
    """One line of the cache. Reasons and notes stay coded, so it holds in every language."""

    key: str = msgspec.field(name="key")
    xray: XrayResult | None = msgspec.field(name="xray", default=None)
    cough: CoughResult | None = msgspec.field(name="cough", default=None)


def analyze_samples(samples: Sequence[Sample], models: ModelRegistry) -> Iterator[Result]:
    """Yield each sample's result in order."""
    pairs = [(None, sample.path) if sample.is_audio else (sample.path, None) for sample in samples]
    for visit in analyze_visits(pairs, models):
        result = visit.xray_result or visit.cough_result
        assert result, "Each pair holds one file."
        yield result


def analyze_with_progress_bar(samples: Sequence[Sample], models: ModelRegistry) -> Iterator[Result]:
    results = analyze_samples(samples, models)
    yield from tqdm(results, total=len(samples), unit="file", mininterval=1, disable=not samples)


def load_or_analyze(
    samples: Sequence[Sample], models: ModelRegistry, cache_path: Path
) -> list[Result]:
    keys = [_create_key(sample, models) for sample in samples]
    results: dict[str, Result] = {}
    with cache_path.open("a+", buffering=1, encoding="utf-8") as file:
        file.seek(0)
        line = "\n"
        for line in file:
            # A killed run leaves a partial line, and another version another schema.
            with suppress(ValueError):
                entry = msgspec.convert(json.loads(line), _Entry)
                if cached_result := entry.xray or entry.cough:
                    results[entry.key] = cached_result
        if not line.endswith("\n"):
            file.write("\n")
        missing = {key: s for key, s in zip(keys, samples, strict=True) if key not in results}
        new_results = analyze_with_progress_bar(list(missing.values()), models)
        for result, key in zip(new_results, missing, strict=True):
            results[key] = result
            # The cause of an error, such as a locked file, may be gone by the next run.
            if result.outcome != "error":
                entry = (
                    _Entry(key, xray=result)
                    if isinstance(result, XrayResult)
                    else _Entry(key, cough=result)
                )
                file.write(json.dumps(msgspec.to_builtins(entry)) + "\n")
    return [results[key] for key in keys]


def _create_key(sample: Sample, models: ModelRegistry) -> str:
    status = sample.path.stat()
    file_key = f"{status.st_size} {status.st_mtime_ns} {sample.path.absolute()}"
    return f"{__version__} {models.version} {models.profile_id or 'default'} {file_key}"
