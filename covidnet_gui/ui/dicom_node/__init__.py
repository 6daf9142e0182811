"""The window's controller and dialogs for the DICOM node."""
