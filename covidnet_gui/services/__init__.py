"""Application logic shared by the window, the command line and the DICOM node. No Qt."""
