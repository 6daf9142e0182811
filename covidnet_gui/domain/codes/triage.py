"""Reasons for a visit's priority."""

from enum import StrEnum


class TriageCode(StrEnum):
    LOW_SPO2 = "triage.low_spo2"
    HIGH_RESPIRATORY_RATE = "triage.high_respiratory_rate"
    LOW_RESPIRATORY_RATE = "triage.low_respiratory_rate"
    FAST_BREATHING = "triage.fast_breathing"
    INFANT_TEMPERATURE = "triage.infant_temperature"
    # One for each `DangerSign`, under the same member name.
    SEVERE_RESPIRATORY_DISTRESS = "triage.severe_respiratory_distress"
    CENTRAL_CYANOSIS = "triage.central_cyanosis"
    ALTERED_CONSCIOUSNESS = "triage.altered_consciousness"
    CONVULSIONS = "triage.convulsions"
    UNABLE_TO_DRINK = "triage.unable_to_drink"
    TUBERCULOSIS_SYMPTOMS = "triage.tuberculosis_symptoms"
    POSITIVE_COVID_TEST = "triage.positive_covid_test"
    POSITIVE_TUBERCULOSIS_TEST = "triage.positive_tuberculosis_test"
    CRITICAL_FILM = "triage.critical_film"
    ABNORMAL_FILM = "triage.abnormal_film"
    INCONCLUSIVE_FILM = "triage.inconclusive_film"
    POSITIVE_COUGH = "triage.positive_cough"
