"""Patients, visits, results and triage rules. No I/O and no display text."""
