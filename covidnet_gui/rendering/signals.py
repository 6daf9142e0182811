"""The color and the symbol of each urgency."""

from covidnet_gui.messages.verdict import Urgency

# White text is legible on each fill. Each has a symbol too, since color alone carries no meaning.
SIGNALS = {
    Urgency.NONE: ("#566373", "i"),
    Urgency.CLEAR: ("#1d6b74", "–"),
    Urgency.NO_RESULT: ("#566373", "×"),
    Urgency.UNSURE: ("#7d6200", "?"),
    Urgency.ABNORMAL: ("#a34e00", "!"),
    Urgency.PNEUMONIA: ("#b23c0c", "!"),
    Urgency.TUBERCULOSIS: ("#7a3b96", "!"),
    Urgency.COVID: ("#a3275a", "!"),
    Urgency.EMERGENCY: ("#c00016", "!!"),
}
