"""Templates of `TriageCode`. Each is a noun phrase that follows "Emergency:" or "See soon:"."""

from covidnet_gui.domain.codes.triage import TriageCode
from covidnet_gui.messages.translation import N_

TEMPLATES: dict[TriageCode, str] = {
    TriageCode.LOW_SPO2: N_("low oxygen (SpO₂ {spo2:g}%)"),
    TriageCode.HIGH_RESPIRATORY_RATE: N_("very fast breathing ({rate} a minute)"),
    TriageCode.LOW_RESPIRATORY_RATE: N_("very slow breathing ({rate} a minute)"),
    TriageCode.FAST_BREATHING: N_("fast breathing for age ({rate} a minute)"),
    TriageCode.INFANT_TEMPERATURE: N_("temperature of {temperature:.1f} °C in a young infant"),
    TriageCode.SEVERE_RESPIRATORY_DISTRESS: N_("severe respiratory distress"),
    TriageCode.CENTRAL_CYANOSIS: N_("central cyanosis"),
    TriageCode.ALTERED_CONSCIOUSNESS: N_("lethargy or reduced consciousness"),
    TriageCode.CONVULSIONS: N_("convulsions"),
    TriageCode.UNABLE_TO_DRINK: N_("inability to drink or breastfeed"),
    TriageCode.TUBERCULOSIS_SYMPTOMS: N_("symptoms that may be tuberculosis"),
    TriageCode.POSITIVE_COVID_TEST: N_("positive COVID-19 test"),
    TriageCode.POSITIVE_TUBERCULOSIS_TEST: N_("positive tuberculosis test"),
    TriageCode.CRITICAL_FILM: N_("possible critical finding on the film"),
    TriageCode.ABNORMAL_FILM: N_("abnormal film"),
    TriageCode.INCONCLUSIVE_FILM: N_("inconclusive film"),
    TriageCode.POSITIVE_COUGH: N_("cough that leans towards COVID-19"),
}
