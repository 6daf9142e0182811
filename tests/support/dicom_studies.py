"""Writes films that have the identifiers of a real study."""

import numpy as np
from pydicom import Dataset, uid


def write_study_film(path, size=64, **attributes):
    """Each call gives a new study, series and instance, unless `attributes` says otherwise."""
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.StudyInstanceUID = uid.generate_uid()
    dataset.SeriesInstanceUID = uid.generate_uid()
    dataset.Modality = "DX"
    dataset.PatientName = "Tester^Alpha"
    dataset.PatientID = "ID-4711"
    dataset.StudyDate = "20260105"
    dataset.set_pixel_data(
        np.random.default_rng(0).integers(0, 4096, (size, size), np.uint16), "MONOCHROME2", 12
    )
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    dataset.save_as(path, enforce_file_format=True)
    return path
