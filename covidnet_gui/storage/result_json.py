"""Results as the JSON objects of `analyze`, in which reasons and notes are sentences."""

from typing import Any

import msgspec

from covidnet_gui.domain.cough_result import CoughResult
from covidnet_gui.domain.xray_result import XrayResult
from covidnet_gui.messages.notices import format_notice


def serialize_result(result: XrayResult | CoughResult) -> dict[str, Any]:
    reason = result.rejection_reason
    return {
        **msgspec.to_builtins(result),
        "reason": format_notice(reason) if reason else None,
        "reason_code": reason.code if reason else None,
        "notes": [format_notice(note) for note in result.notes],
        "note_codes": [note.code for note in result.notes],
    }
