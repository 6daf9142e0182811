"""DICOM upper-layer services: the storage server, and the clients of an archive."""
