"""The DICOM node: receives films, watches a directory, sends results, retrieves priors."""
