"""Converts a coded reason or note to text in the active language."""

from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.domain.notice import VERBATIM_CODE, Notice
from covidnet_gui.messages.formatting import format_message
from covidnet_gui.messages.system_errors import translate_system_error
from covidnet_gui.messages.templates import analysis, audio, cough, file, image, triage, xray
from covidnet_gui.messages.translation import _

TEMPLATES: dict[str, str] = {
    code: template
    for module in (analysis, file, image, audio, xray, cough, triage)
    for code, template in module.TEMPLATES.items()
}


def format_notice(notice: Notice) -> str:
    """A stored notice may come from another release, with another code or other parameters."""
    try:
        if notice.code == VERBATIM_CODE:
            return str(notice.parameters["text"])
        parameters = dict(notice.parameters)
        if notice.code == FileCode.READ_FAILED:
            parameters["detail"] = translate_system_error(str(parameters["detail"]))
        return format_message(_(TEMPLATES[notice.code]), **parameters)
    except KeyError, ValueError:
        return _("This version of COVIDNet has no text for the message {code}.").format(
            code=notice.code
        )
