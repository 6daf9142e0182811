"""The window and the PDF. Qt lives only here."""
