"""The DICOM reader, metadata, pixel transforms, result objects and network services."""
