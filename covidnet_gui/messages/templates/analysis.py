"""English templates of `AnalysisCode`."""

from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.messages.translation import N_

TEMPLATES: dict[str, str] = {
    AnalysisCode.MODEL_UNAVAILABLE: N_(
        "A model file is missing or damaged. Install COVIDNet again: this file is kept, and will "
        "be read then."
    ),
    AnalysisCode.INTERNAL_ERROR: N_(
        "COVIDNet met a fault of its own while reading this file. It will try again when it next "
        "starts."
    ),
    AnalysisCode.READ_FAILED: N_("The file could not be read from its drive. Copy it again."),
    AnalysisCode.CRASHED: N_(
        "COVIDNet stopped each time that it read this file. Export the file again."
    ),
    AnalysisCode.DAMAGED_RESULT: N_(
        "The stored result is damaged, or comes from a newer COVIDNet."
    ),
}
