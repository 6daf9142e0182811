"""A result as DICOM objects: a secondary capture, a structured report and a PDF."""
