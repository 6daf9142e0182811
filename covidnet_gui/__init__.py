"""COVIDNet: a chest X-ray and cough aid for clinics with no radiologist."""

__version__ = "2.1.0"
