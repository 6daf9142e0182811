"""An analyzer with no models, whose result is chosen by the file's name."""

from itertools import count
from pathlib import Path
from threading import Event

import numpy as np
from msgspec.structs import replace
from support.dicom_files import write_dicom
from support.results import create_cough_result, create_xray_result

from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.visit import FileKind
from covidnet_gui.domain.xray_result import Finding, LungExtent, Region, XrayAnalysis
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.xray.loader import load_radiograph

REGIONS = (
    Region(BoundingBox(0.15, 0.15, 0.2, 0.2), (0.25, 0.25), "right upper", "tuberculosis"),
    Region(BoundingBox(0.6, 0.55, 0.2, 0.2), (0.7, 0.65), "left lower", "opacity"),
)
_film_numbers = count()


def write_film(directory, outcome="covid", name="", patient_id="", **tags):
    """Write a unique DICOM file, for which `ScriptedAnalyzer` gives `outcome`."""
    number = next(_film_numbers)
    pixels = np.random.default_rng(number).integers(256, size=(256, 256), dtype=np.uint8)
    path = directory / f"{outcome}-{number}.dcm"
    return write_dicom(path, pixels, PatientName=name, PatientID=patient_id, **tags)


class ScriptedAnalyzer(Analyzer):
    """Each analysis waits while `may_finish` is clear."""

    def __init__(self):
        super().__init__()
        self.may_finish = Event()
        self.may_finish.set()

    def warm_up(self):
        pass

    def _run_models(self, file, content):
        self.may_finish.wait()
        if file.kind == FileKind.COUGH:
            samples = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)
            result = replace(create_cough_result("inconclusive"), file=file.file)
            return CoughAnalysis(result, samples)
        outcome = Path(file.file).stem.partition("-")[0]
        radiograph = load_radiograph(MemoryPath(file.file, content))
        result = create_xray_result(outcome, metadata=radiograph.metadata)
        if outcome == "abnormal":
            findings = {
                "tuberculosis": Finding(0.88, True),
                "opacity": Finding(0.7, True),
                "effusion": Finding(0.04, False),
            }
            result = replace(
                result,
                findings=findings,
                regions=REGIONS,
                extent=LungExtent(1.2, 0.8),
                extent_error=1.0,
                cardiothoracic_ratio=0.46,
                cardiothoracic_lines=(((0.38, 0.6), (0.72, 0.6)), ((0.12, 0.72), (0.87, 0.72))),
            )
        heatmap = np.full((16, 16), 160, np.uint8) if result.regions else None
        return XrayAnalysis(replace(result, file=file.file), radiograph.pixels, heatmap)
